/* Judges a recording: one that `health -o` kept, or any with scheduler tracepoints or switch
 * records. */
#pragma once

#include "base/progress.h"
#include "health/assessment.h"

struct replay_options {
	const struct health_limits *limits;
	int_vec pids; /* with `comms`, the subject; by default it is the command that was recorded
		       */
	str_vec comms;
	struct slice_listener *listener; /* or NULL */
	struct progress *progress;
};

/* `assessment` starts zeroed. */
MUST_USE struct error *health_replay(const char *path, const struct replay_options *options,
				     struct assessment *assessment);
