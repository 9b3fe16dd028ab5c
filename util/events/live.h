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
/* Starts the reader's thread, and makes the calling one quick to wake. */
MUST_USE struct error *live_start(struct live *live, struct record_handler *handler);
/* Takes over the contents of `records`. */
void live_push(struct live *live, byte_buf *records);
/* Passes on what the rings hold, unless the reader is too far behind to take it. Returns its size.
 */
size_t live_drain(struct live *live, struct capture *capture);
/* Whether the reader has stopped with an error. */
bool live_has_failed(struct live *live);
/* Waits until the reader has handled everything, and returns its error. */
MUST_USE struct error *live_finish(struct live *live, struct capture *capture);
