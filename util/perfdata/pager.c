#include "perfdata/pager.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/parallel.h"

/* When the thread is this far behind, the reader does the work itself, so that memory stays
 * bounded. */
enum { MOST_REQUESTS = 8 };

struct request {
	uint8_t *start;
	size_t size;
	int advice;
};

struct pager {
	struct task task;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct request requests[MOST_REQUESTS];
	size_t added, taken;
	bool is_closed;
};

static void carry_out(struct request request)
{
	const size_t into_page = (uintptr_t)request.start & ((size_t)getpagesize() - 1);
	madvise(request.start - into_page, request.size + into_page, request.advice);
}

static void serve(struct task *task)
{
	struct pager *pager = container_of(task, struct pager, task);
	HOLD(&pager->lock);
	while (!pager->is_closed) {
		if (pager->taken == pager->added) {
			pthread_cond_wait(&pager->changed, &pager->lock);
			continue;
		}
		const struct request request = pager->requests[pager->taken++ % MOST_REQUESTS];
		pthread_mutex_unlock(&pager->lock);
		carry_out(request);
		pthread_mutex_lock(&pager->lock);
	}
}

struct pager *pager_create(size_t file_size)
{
	if (file_size < 16 * MIB)
		return NULL;
	AUTO(heap) struct pager *pager = NEW(struct pager);
	pager->task.run = serve;
	pthread_mutex_init(&pager->lock, NULL);
	pthread_cond_init(&pager->changed, NULL);
	return task_start(&pager->task) == 0 ? TAKE(pager) : NULL;
}

void pager_destroy(struct pager *pager)
{
	if (!pager)
		return;
	pthread_mutex_lock(&pager->lock);
	pager->is_closed = true;
	pthread_mutex_unlock(&pager->lock);
	pthread_cond_signal(&pager->changed);
	task_join(&pager->task);
	free(pager);
}

static bool hand_over(struct pager *pager, struct request request)
{
	if (!pager)
		return false;
	pthread_mutex_lock(&pager->lock);
	const bool has_room = pager->added - pager->taken < MOST_REQUESTS;
	if (has_room)
		pager->requests[pager->added++ % MOST_REQUESTS] = request;
	pthread_mutex_unlock(&pager->lock);
	pthread_cond_signal(&pager->changed);
	return has_room;
}

void pager_load(struct pager *pager, uint8_t *start, size_t size)
{
	hand_over(pager, (struct request){ start, size, MADV_POPULATE_READ });
}

void pager_drop(struct pager *pager, uint8_t *start, size_t size)
{
	const struct request request = { start, size, MADV_DONTNEED };
	if (!hand_over(pager, request))
		carry_out(request);
}
