/* Events as -e names them, in perf's syntax. */
#pragma once

#include "events/pmu.h"

struct event_spec {
	char *name;
	struct perf_event_attr attr;
	/* Kept open, since the kernel patches its code at a software event's first open and last
	 * close. */
	struct counter *trial;	   /* only what the name says; a period of 0 leaves the rate open */
	size_t leader;		   /* its own place, unless it is in a group */
	int_vec cpus;		   /* empty means anywhere */
	char *tracepoint, *filter; /* or NULL */
	bool picks_levels;	   /* u, k or h was given */
	bool wants_most_precise;
};
typedef VEC(struct event_spec) event_spec_vec;

/* Appends the events in `text`. On a hybrid CPU, a generic one comes once for each core type. */
MUST_USE struct error *event_specs_parse(const char *text, const char *pmu_folder,
					 event_spec_vec *specs);
void event_specs_cleanup(event_spec_vec *specs);
/* Restricts the event to user code, and says so in its name. */
void event_spec_keep_to_user(struct event_spec *spec);
