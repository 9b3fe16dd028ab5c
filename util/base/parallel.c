#include "base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { LARGEST_TEAM = 64 };

struct helper {
	struct task task;
	struct team *team;
	size_t worker;
};

struct team {
	size_t size, started;
	struct helper helpers[LARGEST_TEAM];
	pthread_mutex_t lock;
	pthread_cond_t work_posted, helpers_idle;
	struct loop *loop; /* NULL between loops */
	size_t count, busy;
	atomic_size_t next;
	bool closing;
};

static void *task_main(void *argument)
{
	struct task *task = argument;
	task->run(task);
	return NULL;
}

int task_start(struct task *task)
{
	sigset_t all, before;
	pthread_attr_t shape;
	pthread_attr_init(&shape);
	pthread_attr_setstacksize(&shape, 2 * MIB); /* whatever `ulimit -s` says */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	const int failure = pthread_create(&task->thread, &shape, task_main, task);
	pthread_attr_destroy(&shape);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	task->started = failure == 0;
	return failure;
}

void task_join(struct task *task)
{
	if (task->started)
		pthread_join(task->thread, NULL);
	task->started = false;
}

size_t usable_cpus(void)
{
	cpu_set_t usable;
	return sched_getaffinity(0, sizeof(usable), &usable) == 0 ? (size_t)CPU_COUNT(&usable)
								  : CPU_SETSIZE;
}

struct team *team_create(size_t size)
{
	struct team *team = NEW(struct team);
	team->size = MIN(size ? size : usable_cpus(), LARGEST_TEAM);
	pthread_mutex_init(&team->lock, NULL);
	pthread_cond_init(&team->work_posted, NULL);
	pthread_cond_init(&team->helpers_idle, NULL);
	return team;
}

void team_destroy(struct team *team)
{
	pthread_mutex_lock(&team->lock);
	team->closing = true;
	pthread_cond_broadcast(&team->work_posted);
	pthread_mutex_unlock(&team->lock);
	for (size_t i = 0; i < team->started; i++)
		task_join(&team->helpers[i].task);
	free(team);
}

size_t team_size(const struct team *team)
{
	return team->size;
}

static void take_share(struct team *team, struct loop *loop, size_t count, size_t worker)
{
	for (size_t index; (index = atomic_fetch_add(&team->next, 1)) < count;)
		loop->run(loop, index, worker);
}

static void help(struct task *task)
{
	const struct helper *helper = container_of(task, struct helper, task);
	struct team *team = helper->team;
	HOLD(&team->lock);
	while (!team->closing) {
		if (!team->loop || atomic_load(&team->next) >= team->count) {
			pthread_cond_wait(&team->work_posted, &team->lock);
			continue;
		}
		struct loop *loop = team->loop;
		const size_t count = team->count;
		team->busy++;
		pthread_mutex_unlock(&team->lock);
		take_share(team, loop, count, helper->worker);
		pthread_mutex_lock(&team->lock);
		if (--team->busy == 0)
			pthread_cond_signal(&team->helpers_idle);
	}
}

void team_run(struct team *team, struct loop *loop, size_t count)
{
	while (team->started + 1 < MIN(team->size, count)) {
		struct helper *helper = &team->helpers[team->started];
		*helper = (struct helper){ { .run = help }, team, team->started + 1 };
		if (task_start(&helper->task) != 0)
			break; /* the others do its share */
		team->started++;
	}
	pthread_mutex_lock(&team->lock);
	team->loop = loop;
	team->count = count;
	atomic_store(&team->next, 0);
	if (count > 1)
		pthread_cond_broadcast(&team->work_posted);
	pthread_mutex_unlock(&team->lock);

	take_share(team, loop, count, 0);

	HOLD(&team->lock);
	while (team->busy)
		pthread_cond_wait(&team->helpers_idle, &team->lock);
	team->loop = NULL;
}
