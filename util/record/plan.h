/* Turns what the user asked for into events that this machine accepts, and opens them. */
#pragma once

#include "events/capture.h"
#include "record/options.h"

/* Adds the events to `recording`, with the one that follows processes last. Borrows `target` and
 * `access`. */
MUST_USE struct error *plan_capture(const struct record_options *options,
				    const struct target *target, const struct access *access,
				    struct recording *recording, note_vec *notes,
				    struct capture **result);
