#include "events/counters.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/errands.h"
#include "base/file.h"

/* Holds counters[first..end). */
struct shelf {
	struct errand errand;
	struct errands *thread;
	const struct counters *counters;
	size_t first, end;
	struct counter_visitor *visitor;
	bool has_own_table;
};

static void take_own_table(struct errand *errand)
{
	struct shelf *shelf = container_of(errand, struct shelf, errand);
	AUTO(vec) int_vec kept = { 0 };
	unsigned next = 0;
	shelf->has_own_table = close_range(INT32_MAX, UINT32_MAX, CLOSE_RANGE_UNSHARE) == 0;
	if (!shelf->has_own_table)
		return;
	/* A copy of a pipe would keep its reader waiting. */
	for (size_t i = shelf->first; i < shelf->end; i++)
		vec_push(&kept, counter_fd(shelf->counters->all.at[i].counter));
	vec_push(&kept, INT32_MAX);
	int_vec_sort_unique(&kept);
	vec_each(fd, &kept) {
		if (next < (unsigned)*fd)
			close_range(next, (unsigned)*fd - 1, 0);
		next = (unsigned)*fd + 1;
	}
}

static void run_on_shelf(struct shelf *shelf, void (*run)(struct errand *errand))
{
	shelf->errand.run = run;
	if (errands_try(shelf->thread, &shelf->errand))
		errands_wait(shelf->thread, 0);
}

static void shelf_destroy(struct shelf *shelf)
{
	errands_destroy(shelf->thread);
	free(shelf);
}

void counters_make_room(struct counters *counters)
{
	enum { TOO_FEW_TO_MATTER = 8 };
	const size_t held = counters->all.len - counters->shelved;
	if (held < TOO_FEW_TO_MATTER || held < file_limit() / 2)
		return;
	struct shelf *shelf = NEW(struct shelf);
	*shelf = (struct shelf){ .thread = errands_create(),
				 .counters = counters,
				 .first = counters->shelved,
				 .end = counters->all.len };
	run_on_shelf(shelf, take_own_table);
	if (!shelf->has_own_table) {
		shelf_destroy(shelf);
		return;
	}
	vec_push(&counters->shelves, shelf);
	while (counters->shelved < counters->all.len)
		close(counter_fd(counters->all.at[counters->shelved++].counter));
}

/* A group's members come before its leader, so that closing leaves none to count on its own. */
static void visit_range(const struct counters *counters, size_t first, size_t end,
			struct counter_visitor *visitor)
{
	while (end > first)
		visitor->visit(visitor, &counters->all.at[--end]);
}

static void visit_shelf(struct errand *errand)
{
	const struct shelf *shelf = container_of(errand, struct shelf, errand);
	visit_range(shelf->counters, shelf->first, shelf->end, shelf->visitor);
}

void counters_visit(const struct counters *counters, struct counter_visitor *visitor)
{
	visit_range(counters, counters->shelved, counters->all.len, visitor);
	vec_each(shelf, &counters->shelves) {
		(*shelf)->visitor = visitor;
		run_on_shelf(*shelf, visit_shelf);
	}
}

static void close_one(struct counter_visitor *visitor, const struct opened_counter *opened)
{
	(void)visitor;
	counter_close(opened->counter);
}

/*
 * The last close of each tracepoint waits some 40 ms for the kernel. So a grandchild, which nobody
 * waits for, holds them open until the returned descriptor is closed.
 */
static int leave_tracepoints_to_others(void)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return -1;
	int adopts_orphans = 0;
	prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	const pid_t child = _Fork();
	if (child == 0) {
		close_range(0, STDERR_FILENO, 0);
		close(ends[1]);
		_exit(_Fork() == 0 && read(ends[0], &(char){ 0 }, 1) < 0);
	}
	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
	prctl(PR_SET_CHILD_SUBREAPER, adopts_orphans);
	return ends[1];
}

void counters_cleanup(struct counters *counters)
{
	AUTO(fd) int holder = counters->has_tracepoints ? leave_tracepoints_to_others() : -1;
	counters_visit(counters, &(struct counter_visitor){ close_one });
	vec_each(shelf, &counters->shelves)
		shelf_destroy(*shelf);
	vec_free(&counters->shelves);
	vec_free(&counters->all);
	*counters = (struct counters){ 0 };
}
