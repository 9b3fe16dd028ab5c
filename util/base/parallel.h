/* Threads: a team that shares out loops, and a single background task. */
#pragma once

#include <pthread.h>

#include "base/common.h"

/* Embed this in the struct that holds a loop's inputs, and recover that with container_of(). */
struct loop {
	/* `worker` is below team_size(), and no two concurrent calls share one. */
	void (*run)(struct loop *loop, size_t index, size_t worker);
};

size_t usable_cpus(void);

struct team;

/* `size` 0 means one worker for each usable CPU. Threads start when a loop first needs them. */
struct team *team_create(size_t size);
void team_destroy(struct team *team);
DEFINE_AUTO(team, struct team, team_destroy)
size_t team_size(const struct team *team);
/* Runs each index below `count` once. The caller is worker 0. */
void team_run(struct team *team, struct loop *loop, size_t count);

struct task {
	void (*run)(struct task *task);
	pthread_t thread;
	bool started;
};

/* Runs the task on a new thread that takes no signals. Returns 0 or an errno. */
MUST_USE int task_start(struct task *task);
/* Does nothing for a task that is not running. */
void task_join(struct task *task);

static inline pthread_mutex_t *mutex_hold(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

DEFINE_AUTO(held, pthread_mutex_t, pthread_mutex_unlock)
/* Holds the mutex until the end of the scope. */
#define HOLD(mutex) __attribute__((unused)) AUTO(held) pthread_mutex_t *held_ = mutex_hold(mutex)
