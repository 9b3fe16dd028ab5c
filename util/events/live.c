#include "events/live.h"

#include <errno.h>
#include <sched.h>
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
	VEC(struct block *) lent; /* to the reader */
	struct task drainer;
	struct capture *capture;
	sem_t is_draining;
	int stop_reading, stop_writing;
	byte_buf drained;
	size_t empty_rounds;
	struct live_pace pace;
	uint64_t pushed_at_ns;
	atomic_size_t volume;
	pthread_mutex_t lock; /* for all that follows */
	pthread_cond_t changed;
	VEC(struct block *) queue;
	size_t next, queued_bytes;
	VEC(byte_buf) spares; /* fresh memory would cost more in page faults than filling it does */
	bool is_closed;
	struct error *error;
};

static void take_back_blocks(struct live *live)
{
	enum { MOST_SPARES = 8 };
	size_t kept = 0;
	vec_each(each, &live->lent) {
		struct block *block = *each;
		if (block->users > 1) {
			live->lent.at[kept++] = block;
			continue;
		}
		pthread_mutex_lock(&live->lock);
		if (live->spares.len < MOST_SPARES)
			vec_push(&live->spares, { (char *)TAKE(block->data), 0, block->capacity });
		pthread_mutex_unlock(&live->lock);
		block_release(block);
	}
	live->lent.len = kept;
}

static struct error *take_block(struct input *input)
{
	struct live *live = container_of(input, struct queue_input, input)->live;
	take_back_blocks(live);
	HOLD(&live->lock);
	while (live->next == live->queue.len && !live->is_closed)
		pthread_cond_wait(&live->changed, &live->lock);
	input->dry = live->next == live->queue.len;
	if (input->dry)
		return NULL;
	input_switch_block(input, live->queue.at[live->next++]);
	input->block->users++;
	vec_push(&live->lent, input->block);
	live->queued_bytes -= input->block->capacity;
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
	vec_each(block, &live->lent)
		block_release(*block);
	vec_free(&live->lent);
	vec_each(spare, &live->spares)
		vec_free(spare);
	vec_free(&live->spares);
	vec_free(&live->drained);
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
	} attr = {
		.size = sizeof(attr), .policy = SCHED_OTHER, .nice = -20, .runtime = 100 * NS_PER_US
	};
	if (sched_getscheduler(0) != SCHED_OTHER || syscall(SYS_sched_setattr, 0, &attr, 0) == 0)
		return;
	attr.nice = getpriority(PRIO_PROCESS, 0);
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

/* Leaves an empty buffer in `records`. */
static void push(struct live *live, byte_buf *records)
{
	vec_reserve(records, 0);
	struct block *block = block_adopt((uint8_t *)records->at, records->len, records->cap);
	pthread_mutex_lock(&live->lock);
	*records = live->spares.len ? live->spares.at[--live->spares.len] : (byte_buf){ 0 };
	vec_push(&live->queue, block);
	live->queued_bytes += block->capacity;
	pthread_mutex_unlock(&live->lock);
	pthread_cond_signal(&live->changed);
}

void live_push(struct live *live, byte_buf *records)
{
	push(live, records);
	vec_free(records);
}

static void drain(struct live *live)
{
	byte_buf *records = &live->drained;
	const size_t before = records->len;
	/* Records wait one round for stragglers. New code cannot: its file may be about to go. */
	const bool has_new_code = capture_drain(live->capture, records);
	if (has_new_code)
		capture_drain(live->capture, records);
	live->volume += records->len - before;
	/* One empty round lets out the records that wait. More would only wake the reader. */
	live->empty_rounds = records->len == RECORD_HEADER_SIZE ? live->empty_rounds + 1 : 0;
	const uint64_t age = monotonic_ns() - live->pushed_at_ns;
	if (live->empty_rounds > 1 && age < 100 * NS_PER_MS) {
		records->len = 0;
	} else if (has_new_code || records->len >= MIB || age >= live->pace.pass_ns) {
		live->pushed_at_ns = monotonic_ns();
		push(live, records);
	}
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
	while (poll_for(fds.at, fds.len, live->pace.drain_ns), !fds.at[0].revents) {
		if (has_room(live))
			drain(live);
		else
			usleep(1000);
	}
}

struct error *live_start(struct live *live, struct capture *capture, struct live_pace pace,
			 struct record_handler *handler)
{
	live->handler = handler;
	live->capture = capture;
	live->pace = pace;
	live->drainer.run = keep_draining;
	TRY(make_pipe(&live->stop_reading, &live->stop_writing));
	int failure = task_start(&live->task);
	failure = failure ? failure : task_start(&live->drainer);
	if (!failure) {
		TEMP_FAILURE_RETRY(sem_wait(&live->is_draining));
		return NULL;
	}
	error_free(live_finish(live));
	return error_hint(error_system(failure, "cannot start a thread"),
			  "raise the limits that `ulimit -u` and `ulimit -v` show");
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
	push(live, &live->drained);
	pthread_mutex_lock(&live->lock);
	live->is_closed = true;
	pthread_mutex_unlock(&live->lock);
	pthread_cond_signal(&live->changed);
	task_join(&live->task);
	return TAKE(live->error);
}
