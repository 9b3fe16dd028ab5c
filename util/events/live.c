#include "events/live.h"

#include <sched.h>
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/process.h"

#define MOST_QUEUED_BYTES (256 * MIB)

struct queue_input {
	struct input input;
	struct live *live;
};

struct live {
	struct task task;
	struct reader *reader;
	struct record_handler *handler;
	struct task drainer;
struct capture *capture;
sem_t is_draining;
int stop_reading, stop_writing;
size_t usual_size, empty_rounds;
uint64_t tick_ns, pushed_at_ns;
atomic_size_t volume;
	pthread_mutex_t lock; /* for all that follows */
	pthread_cond_t changed;
	VEC(struct block *) queue;
	size_t next, queued_bytes;
	bool is_closed;
	struct error *error;
};

static struct error *take_block(struct input *input)
{
	struct live *live = container_of(input, struct queue_input, input)->live;
	HOLD(&live->lock);
	while (live->next == live->queue.len && !live->is_closed)
		pthread_cond_wait(&live->changed, &live->lock);
	input->dry = live->next == live->queue.len;
	if (input->dry)
		return NULL;
	input_switch_block(input, live->queue.at[live->next++]);
	live->queued_bytes -= input->block->size;
	if (live->next == live->queue.len)
		live->next = live->queue.len = 0;
	return NULL;
}

static void free_input(struct input *input)
{
	free(input);
}

static void read_records(struct task *task)
{
	struct live *live = container_of(task, struct live, task);
	struct error *error = reader_run(live->reader, live->handler);
	HOLD(&live->lock);
	live->error = error;
}

struct live *live_create(void)
{
	struct live *live = NEW(struct live);
	struct queue_input *queue = NEW(struct queue_input);
	*queue = (struct queue_input){
		{ .fill = take_block, .destroy = free_input, .may_wait = true }, live
	};
	live->reader = reader_over(&queue->input);
	live->task.run = read_records;
live->stop_reading = live->stop_writing = -1;
sem_init(&live->is_draining, 0, 0);
	pthread_mutex_init(&live->lock, NULL);
	pthread_cond_init(&live->changed, NULL);
	return live;
}

void live_destroy(struct live *live)
{
	fd_cleanup(&live->stop_reading);
fd_cleanup(&live->stop_writing);
reader_close(live->reader);
	for (size_t i = live->next; i < live->queue.len; i++)
		block_release(live->queue.at[i]);
	vec_free(&live->queue);
	error_free(live->error);
	free(live);
}

struct recording *live_recording(struct live *live)
{
	return reader_recording(live->reader);
}

/* Each is only a wish: a short time slice needs Linux 6.12, and a better priority needs privileges.
 */
static void wake_promptly(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { .size = sizeof(attr),
		   .policy = SCHED_OTHER,
		   .flags = 1 /* not for children */,
		   .nice = -20,
		   .runtime = 100 * NS_PER_US };
	if (sched_getscheduler(0) != SCHED_OTHER || syscall(SYS_sched_setattr, 0, &attr, 0) == 0)
		return;
	attr.nice = getpriority(PRIO_PROCESS, 0);
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

void live_push(struct live *live, byte_buf *records)
{
	struct block *block = block_adopt((uint8_t *)records->at, records->len, records->len);
	*records = (byte_buf){ 0 };
	pthread_mutex_lock(&live->lock);
	vec_push(&live->queue, block);
	live->queued_bytes += block->size;
	pthread_mutex_unlock(&live->lock);
	pthread_cond_signal(&live->changed);
}

static void drain(struct live *live)
{
	byte_buf records = { 0 };
	vec_reserve(&records, live->usual_size);
	/* Records wait one round for stragglers. New code cannot: its file may be about to go. */
	if (capture_drain(live->capture, &records))
capture_drain(live->capture, &records);
	const size_t size = records.len;
	live->usual_size = size + size / 4;
	/* One empty round lets out the records that wait. More would only wake the reader. */
	live->empty_rounds = size == RECORD_HEADER_SIZE ? live->empty_rounds + 1 : 0;
	if (live->empty_rounds > 1 && monotonic_ns() < live->pushed_at_ns + 100 * NS_PER_MS) {
		vec_free(&records);
return;
}
live->pushed_at_ns = monotonic_ns();
live->volume += size;
live_push(live, &records);
}

static bool has_room(struct live *live)
{
	HOLD(&live->lock);
	return live->queued_bytes < MOST_QUEUED_BYTES;
}

static void keep_draining(struct task *task)
{
	struct live *live = container_of(task, struct live, drainer);
	AUTO(vec) pollfd_vec fds = { 0 };
	vec_push(&fds, { .fd = live->stop_reading, .events = POLLIN });
	capture_add_poll_fds(live->capture, &fds);
	wake_promptly();
	sem_post(&live->is_draining);
	while (poll_for(fds.at, fds.len, live->tick_ns), !fds.at[0].revents) {
		if (has_room(live))
			drain(live);
		else
			usleep(1000);
	}
}

struct error *live_start(struct live *live, struct capture *capture, uint64_t tick_ns, struct record_handler *handler)
{
	live->handler = handler;
	live->capture = capture;
	live->tick_ns = tick_ns;
	live->drainer.run = keep_draining;
	TRY(make_pipe(&live->stop_reading, &live->stop_writing));
	int failure = task_start(&live->task);
	failure = failure ? failure : task_start(&live->drainer);
	if (!failure) {
		TEMP_FAILURE_RETRY(sem_wait(&live->is_draining));
		return NULL;
	}
	error_free(live_finish(live));
	return error_hint(error_system(failure, "cannot start a thread"), "raise the limits that `ulimit -u` and `ulimit -v` show");
}

size_t live_take_volume(struct live *live)
{
	return atomic_exchange(&live->volume, 0);
}

bool live_has_failed(struct live *live)
{
	HOLD(&live->lock);
	return live->error != NULL;
}

struct error *live_finish(struct live *live)
{
fd_cleanup(&live->stop_writing);
task_join(&live->drainer);
drain(live);
	pthread_mutex_lock(&live->lock);
	live->is_closed = true;
	pthread_mutex_unlock(&live->lock);
	pthread_cond_signal(&live->changed);
	task_join(&live->task);
	return TAKE(live->error);
}
