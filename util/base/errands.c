#include "base/errands.h"

#include <sys/resource.h>
#include <unistd.h>

struct errands {
	struct task task;
	pthread_mutex_t lock;
	pthread_cond_t added, ended;
	struct errand *first, *last;
	size_t pending;
	bool is_closed;
};

static void serve(struct task *task)
{
	struct errands *errands = container_of(task, struct errands, task);
	/* Errands can wait, even when the thread that started this one is in a hurry. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, (id_t)getpid()));
	HOLD(&errands->lock);
	while (errands->first || !errands->is_closed) {
		struct errand *errand = errands->first;
		if (!errand) {
			pthread_cond_wait(&errands->added, &errands->lock);
			continue;
		}
		errands->first = errand->next;
		pthread_mutex_unlock(&errands->lock);
		errand->run(errand);
		pthread_mutex_lock(&errands->lock);
		errands->pending--;
		pthread_cond_signal(&errands->ended);
	}
}

struct errands *errands_create(void)
{
	struct errands *errands = NEW(struct errands);
	errands->task.run = serve;
	pthread_mutex_init(&errands->lock, NULL);
	pthread_cond_init(&errands->added, NULL);
	pthread_cond_init(&errands->ended, NULL);
	return errands;
}

void errands_destroy(struct errands *errands)
{
	pthread_mutex_lock(&errands->lock);
	errands->is_closed = true;
	pthread_mutex_unlock(&errands->lock);
	pthread_cond_signal(&errands->added);
	task_join(&errands->task);
	free(errands);
}

bool errands_try(struct errands *errands, struct errand *errand)
{
	if (!errands->task.started && task_start(&errands->task) != 0)
		return false;
	errand->next = NULL;
	pthread_mutex_lock(&errands->lock);
	*(errands->first ? &errands->last->next : &errands->first) = errand;
	errands->last = errand;
	errands->pending++;
	pthread_mutex_unlock(&errands->lock);
	pthread_cond_signal(&errands->added);
	return true;
}

void errands_add(struct errands *errands, struct errand *errand)
{
	if (!errands_try(errands, errand))
		errand->run(errand);
}

size_t errands_pending(struct errands *errands)
{
	HOLD(&errands->lock);
	return errands->pending;
}

void errands_wait(struct errands *errands, size_t most_pending)
{
	HOLD(&errands->lock);
	while (errands->pending > most_pending)
		pthread_cond_wait(&errands->ended, &errands->lock);
}
