/* Which samples a view is about. An empty list lets everything through. */
#pragma once

#include "base/error.h"
#include "perfdata/record.h"

struct filter {
	str_vec comms, dsos, symbols;
	int_vec pids, tids, cpus;
	VEC(struct time_range) times;
};

void filter_cleanup(struct filter *filter);

/* Whether `text` has a percentage, which needs the times of the first and last sample. */
bool time_ranges_are_relative(const char *text);
/* Ranges as perf writes them: START,END in seconds, 10%-20%, or 10%/2 for the second tenth. */
MUST_USE struct error *filter_add_times(struct filter *filter, const char *text,
					struct time_range whole);

bool filter_accepts_moment(const struct filter *filter, const struct origin *origin);
bool filter_accepts_thread(const struct filter *filter, const struct origin *origin,
			   const char *comm);
bool filter_accepts_function(const struct filter *filter, const char *dso, const char *symbol);

static inline bool filter_has_functions(const struct filter *filter)
{
	return filter->dsos.len || filter->symbols.len;
}
