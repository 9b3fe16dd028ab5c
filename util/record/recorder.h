/* One recording, in three phases: prepare, run, and finish. */
#pragma once

#include "record/options.h"
#include "record/summary.h"

struct recorder;

/* Does all that can fail before the command runs. Borrows `options`. */
MUST_USE struct error *recorder_prepare(const struct record_options *options, note_vec *notes,
					struct recorder **result);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder, struct recorder, recorder_destroy)

/* Records until the end. `status` is then the one that tprof should exit with. */
MUST_USE struct error *recorder_run(struct recorder *recorder, struct record_summary *summary,
				    int *status);
