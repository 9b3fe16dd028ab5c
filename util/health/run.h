/* Runs a command once, and judges whether the machine gave it what it needed. */
#pragma once

#include "health/tracer.h"

struct health_run {
	char *const *command;
	struct tracer_options tracing; /* the command's pid is filled in */
	bool aborts; /* stop the whole job once it is certain to count as starved */
};

/*
 * `assessment` starts zeroed. Its status is the command's, even with an error.
 * `interruption` is a signal that asked tprof to stop, or 0.
 */
MUST_USE struct error *health_run(struct health_run *run, const struct signal_watch *signals,
				  struct assessment *assessment, int *interruption);
/* Waits for a command under a watch, and no more than that. Returns a signal that asked tprof to
 * stop, or 0. */
int watch_until_end(struct watch *watch, struct workload *workload,
		    const struct signal_watch *signals, uint64_t deadline_ns);
