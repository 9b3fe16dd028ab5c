/*
 * Records that have left the rings and wait to be read. Any threads add to it, with no lock and no
 * malloc(), where one that lost the CPU would hold up the rest. One at a time takes from it.
 */
#pragma once
#include "base/buf.h"

struct backlog;

/* `size` is a power of two. Memory is used only as far as reading falls behind. */
struct backlog *backlog_create(size_t size);
void backlog_destroy(struct backlog *backlog);
DEFINE_AUTO(backlog, struct backlog, backlog_destroy)

/* Room for one ring's records. `records` must not grow past its capacity. */
struct parcel {
	byte_buf records;
	uint64_t place;
};

size_t backlog_largest_parcel(const struct backlog *backlog);
/* Whether that much is free, or else half of it all. */
bool backlog_has_room(const struct backlog *backlog, size_t size);
/* Call between seeing the records and claiming them. False when it is full. */
bool backlog_reserve(struct backlog *backlog, size_t size, struct parcel *parcel);
/* Nothing later can be taken until this is called, so call it even with no records. */
void backlog_deliver(struct backlog *backlog, const struct parcel *parcel);

/* A sweep empties every ring. Sweeps may overlap. */
uint64_t backlog_begin_sweep(const struct backlog *backlog);
void backlog_end_sweep(struct backlog *backlog, uint64_t began);

bool backlog_is_ready(const struct backlog *backlog);
/*
 * Appends what is ready, up to the end of a sweep. Returns whether that ends a round: the sweep
 * began after the last round had ended, so no record from before then is still to come.
 */
bool backlog_take(struct backlog *backlog, byte_buf *records);
