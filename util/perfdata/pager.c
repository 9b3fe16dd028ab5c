#include "perfdata/pager.h"

#include <sys/mman.h>
#include <unistd.h>

/* When the thread is this far behind, the reader does the work itself, so that memory stays
 * bounded. */
enum { MOST_REQUESTS = 8 };

struct request {
	struct errand errand;
	uint8_t *start;
	size_t size;
	int advice;
};

static void carry_out(struct errand *errand)
{
	AUTO(heap) struct request *request = container_of(errand, struct request, errand);
	const size_t into_page = (uintptr_t)request->start & ((size_t)getpagesize() - 1);
	madvise(request->start - into_page, request->size + into_page, request->advice);
}

static bool has_room(struct errands *pager)
{
	return pager && errands_pending(pager) < MOST_REQUESTS;
}

static struct errand *request_for(uint8_t *start, size_t size, int advice)
{
	struct request *request = NEW(struct request);
	*request = (struct request){ { .run = carry_out }, start, size, advice };
	return &request->errand;
}

void pager_load(struct errands *pager, uint8_t *start, size_t size)
{
	if (has_room(pager))
		errands_add(pager, request_for(start, size, MADV_POPULATE_READ));
}

void pager_drop(struct errands *pager, uint8_t *start, size_t size)
{
	struct errand *request = request_for(start, size, MADV_DONTNEED);
	if (has_room(pager))
		errands_add(pager, request);
	else
		carry_out(request);
}
