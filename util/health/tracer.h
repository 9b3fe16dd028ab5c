/* Evidence from perf events while a command runs: scheduler tracepoints, or else its own switches.
 */
#pragma once

#include "events/capture.h"
#include "health/assessment.h"
#include "health/watch.h"
#include "perfdata/metadata.h"

struct tracer_options {
	enum evidence_kind evidence;
	const struct health_limits *limits;
	int command_pid;
	int recording_fd; /* -1 when the evidence is not to be kept */
	enum container container;
	char *const *command_line;
	struct slice_listener *listener; /* or NULL; it is called on another thread */
};

struct tracer;

/* Opens the best evidence that `options` allow, which may be none beyond the watch. Borrows
 * `options`. */
MUST_USE struct error *tracer_open(const struct tracer_options *options, struct tracer **result);
void tracer_destroy(struct tracer *tracer);
DEFINE_AUTO(tracer, struct tracer, tracer_destroy)

struct window_refiner *tracer_refiner(struct tracer *tracer);
/* Sheds detail if the job switches too fast to be traced unnoticed. */
void tracer_poll(struct tracer *tracer);
/* Call once the command has ended, before the watch finishes. */
void tracer_stop(struct tracer *tracer);
/* Completes the recording and the assessment. */
MUST_USE struct error *tracer_finish(struct tracer *tracer, const struct watch *watch,
				     struct assessment *assessment);
