/*
 * Carries records from the thread that empties the rings to a reader on a thread of its own,
 * so that slow work on a record never makes the kernel drop the next.
 */
#pragma once

#include "events/capture.h"
#include "perfdata/reader.h"

struct live;

struct live *live_create(void);
/* Call live_finish() first, if it was started. */
void live_destroy(struct live *live);
DEFINE_AUTO(live, struct live, live_destroy)

struct recording *live_recording(struct live *live);
/* Each wake-up takes time from the command. */
struct live_pace {
	uint64_t drain_ns; /* the longest that the rings are left alone */
	uint64_t pass_ns; /* the longest that records are then held, unless they tell of new code */
};

/*
 * Starts the reader's thread, and one that empties the rings. That one
 * does nothing else: among many busy threads, each moment of other work would cost it a long wait.
 */
MUST_USE struct error *live_start(struct live *live, struct capture *capture, struct live_pace pace,
				  struct record_handler *handler);
/* Takes over the contents of `records`. */
void live_push(struct live *live, byte_buf *records);
/* How many bytes the rings have given since the last call. */
size_t live_take_volume(struct live *live);
/* Whether the reader has stopped with an error. */
bool live_has_failed(struct live *live);
/* Waits until the reader has handled everything, and returns its error. */
MUST_USE struct error *live_finish(struct live *live);
