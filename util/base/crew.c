#include "base/crew.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/parallel.h"
#include "base/process.h"

enum {
	SMALLEST_CREW = 2,
	LARGEST_CREW = 1024,
	/* A member gets one turn while each rival runs once, for about 3 ms. */
	RIVALS_PER_MEMBER = 10,
};
#define DISMISSAL (ON_THE_CLOCK - 1)
#define CENSUS_INTERVAL_NS (15 * NS_PER_MS)

struct member {
	struct task task;
	struct crew *crew;
	uint8_t *scratch;
};

struct crew {
	struct duty *duty;
	int events, dismissal, load;
	sem_t is_ready;
	size_t cpus, threads_at_start;
	bool spares_members; /* has twice as many, and wakes them only by the clock if it may */
	atomic_bool is_crowded, is_listening;
	_Atomic uint64_t counted_at_ns, last_booked_ns;
	atomic_size_t size, wanted, largest;
	struct member members[LARGEST_CREW];
};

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

static bool listen_to(const struct crew *crew, int fd, size_t source, uint32_t manner)
{
	return epoll_ctl(crew->events, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ EPOLLIN | manner, { .u64 = source } }) == 0;
}

static bool start_listening(struct crew *crew)
{
	const int_vec *fds = &crew->duty->fds;
	if (atomic_exchange(&crew->is_listening, true))
		return true;
	for (size_t i = 0; i < fds->len; i++)
		if (fds->at[i] >= 0 && !listen_to(crew, fds->at[i], i, EPOLLET))
			return false;
	return true;
}

/* Before 6.6, a thread that cannot preempt as it wakes waits for every rival, however little it
 * ran. */
static bool wakes_can_be_wasted(void)
{
	struct utsname host;
	uname(&host);
	return strverscmp(host.release, "6.6") < 0;
}

struct census {
	size_t running, all;
};

static struct census count_threads(const struct crew *crew)
{
	char text[128] = "";
	const char *slash =
		pread(crew->load, text, sizeof(text) - 1, 0) > 0 ? strchr(text, '/') : NULL;
	const char *blank = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
	return blank ? (struct census){ strtoul(blank, NULL, 10), strtoul(slash + 1, NULL, 10) }
		     : (struct census){ 0 };
}

/* New threads count while they sleep too: once they all run, it is too late to start members. */
static void size_up_crowd(struct crew *crew)
{
	const uint64_t now = monotonic_ns();
	if (now < crew->counted_at_ns + CENSUS_INTERVAL_NS)
		return;
	crew->counted_at_ns = now;
	const struct census census = count_threads(crew);
	const size_t added = census.all - MIN(census.all, crew->threads_at_start);
	crew->is_crowded = census.running > 4 * crew->cpus;
	const size_t rivals = MAX(census.running, crew->duty->known_rivals + added);
	crew->wanted = SMALLEST_CREW + rivals * (crew->spares_members ? 2 : 1) / RIVALS_PER_MEMBER;
	if ((crew->spares_members ? crew->duty->known_rivals : rivals) >= RIVALS_PER_MEMBER)
		start_listening(crew);
}

static void serve(struct task *task);

static int start_member(struct crew *crew, size_t index)
{
	crew->members[index] =
		(struct member){ { .run = serve }, crew, must_malloc(crew->duty->scratch_size) };
	const int failure = task_start(&crew->members[index].task);
	if (failure)
		crew->largest = 0;
	return failure;
}

/* Two at a time, and they do likewise, so that no member uses up its share of the CPU on it. */
static void recruit(struct crew *crew)
{
	for (int count = 0; count < 2; count++) {
		size_t size = crew->size;
		if (size < MIN(crew->wanted, crew->largest) &&
		    atomic_compare_exchange_strong(&crew->size, &size, size + 1))
			start_member(crew, size);
	}
}

static uint64_t book_turn(struct crew *crew)
{
	/* Among hundreds of rivals, some members will be late. */
	const uint64_t interval_ns = crew->duty->interval_ns / (crew->wanted > 32 ? 2 : 1);
	uint64_t last = crew->last_booked_ns, next;
	do
		next = MAX(last, monotonic_ns()) + interval_ns;
	while (!atomic_compare_exchange_weak(&crew->last_booked_ns, &last, next));
	return next;
}

static int milliseconds_until(uint64_t time_ns)
{
	return (int)((time_ns - MIN(time_ns, monotonic_ns()) + NS_PER_MS - 1) / NS_PER_MS);
}

static void serve(struct task *task)
{
	struct member *member = container_of(task, struct member, task);
	struct crew *crew = member->crew;
	if (member == crew->members) {
		wake_promptly(); /* the others inherit it */
		sem_post(&crew->is_ready);
	}
	for (uint64_t booked_ns = 0;;) {
		struct epoll_event event = { .data.u64 = ON_THE_CLOCK };
		size_up_crowd(crew);
		recruit(crew);
		booked_ns = booked_ns > monotonic_ns() ? booked_ns : book_turn(crew);
		epoll_wait(crew->events, &event, 1, milliseconds_until(booked_ns));
		if (event.data.u64 == DISMISSAL)
			return;
		crew->duty->take_turn(crew->duty, &(struct turn){ event.data.u64, member->scratch,
								  crew->is_crowded });
	}
}

/* Each member may get a heap of its own, and the user's limit on threads is the command's too. */
static size_t largest_crew(void)
{
	struct rlimit threads = { RLIM_INFINITY, RLIM_INFINITY };
	getrlimit(RLIMIT_NPROC, &threads);
	const size_t affordable = MIN(address_space_limit() / (128 * MIB), threads.rlim_cur / 64);
	return MAX(SMALLEST_CREW, MIN(LARGEST_CREW, affordable));
}

struct error *crew_start(struct duty *duty, struct crew **result)
{
	AUTO(crew) struct crew *crew = NEW(struct crew);
	crew->duty = duty;
	crew->load = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	crew->events = epoll_create1(EPOLL_CLOEXEC);
	crew->dismissal = eventfd(0, EFD_CLOEXEC);
	if (crew->events < 0 || crew->dismissal < 0 ||
	    !listen_to(crew, crew->dismissal, DISMISSAL, 0) ||
	    (!duty->listens_only_in_crowd && !start_listening(crew)))
		return error_hint(error_system(errno, "cannot wait for input"),
				  "raise the limit that `ulimit -n` shows");
	sem_init(&crew->is_ready, 0, 0);
	crew->threads_at_start = count_threads(crew).all;
	crew->cpus = usable_cpus();
	crew->spares_members = wakes_can_be_wasted();
	crew->size = 1;
	crew->largest = largest_crew();
	const int failure = start_member(crew, 0);
	if (failure)
		return error_hint(error_system(failure, "cannot start a thread"),
				  "raise the limits that `ulimit -u` and `ulimit -v` show");
	TEMP_FAILURE_RETRY(sem_wait(&crew->is_ready));
	*result = TAKE(crew);
	return NULL;
}

void crew_destroy(struct crew *crew)
{
	crew->largest = 0;
	eventfd_write(crew->dismissal, 1);
	/* Each member was started by an earlier one. */
	for (size_t i = 0; i < crew->size; i++) {
		task_join(&crew->members[i].task);
		free(crew->members[i].scratch);
	}
	fd_cleanup(&crew->load);
	fd_cleanup(&crew->events);
	fd_cleanup(&crew->dismissal);
	free(crew);
}
