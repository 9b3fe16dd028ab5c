/* Runs commands in turn under their counters, and runs again what a busy machine spoiled. */
#pragma once
#include "health/judge.h"
#include "stat/counting.h"

struct interval_listener {
	/* `series` holds one run: what was counted since the last call. */
	void (*on_interval)(struct interval_listener *listener, uint64_t elapsed_ns,
			    const struct series *series);
};

struct runner {
	struct counting *counting;
	const struct health_limits *limits;
	VEC(char *const *) commands; /* one that starts with NULL counts until the target ends */
	unsigned repeats, warmups;
	unsigned retries; /* for each repeat */
	uint64_t interval_ns;
	struct interval_listener *listener; /* needed with an interval */
	int status; /* out: that of the run which ended the series early, or 0 */
};

/* Fills the last series of `results`, one for each command. */
MUST_USE struct error *runner_run(struct runner *runner, struct results *results);
