/*
 * Carries records from the rings to a reader. A crew of threads does both: while one is slow over a
 * record, or waits for a CPU, another empties the rings.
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
/*
 * The rings are left alone for at most `interval_ns`; each wake-up takes time from the command.
 * `handler` is called on various threads, one at a time.
 */
MUST_USE struct error *live_start(struct live *live, struct capture *capture, uint64_t interval_ns,
				  struct record_handler *handler);
/* Until this, records only wait. Takes over the contents of `preface`, if any, and reads them
 * first. */
void live_begin_reading(struct live *live, byte_buf *preface);
/* How many bytes the rings have given since the last call. */
size_t live_take_volume(struct live *live);
/* Whether the reader has stopped with an error. */
bool live_has_failed(const struct live *live);
/* Waits until the reader has handled everything, and returns its error. */
MUST_USE struct error *live_finish(struct live *live);
