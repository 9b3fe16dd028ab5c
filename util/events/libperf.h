/* The one door to libperf: single counters, and the rings that they write to. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct perf_event_attr;
struct counter;
struct ring;

/* The functions that return int give 0 or an errno. */

/*
 * Opens one event on one thread (-1: every thread) and one CPU (-1: any), in the group of `leader`
 * if that is not NULL. Taking them singly means that one thread's exit spoils no other's.
 */
int counter_open(const struct perf_event_attr *attr, int tid, int cpu, struct counter *leader,
		 struct counter **result);
void counter_close(struct counter *counter);
int counter_fd(const struct counter *counter);
int counter_id(const struct counter *counter, uint64_t *id);
int counter_switch(struct counter *counter, bool on);
int counter_set_filter(const struct counter *counter, const char *filter);
int counter_write_to(const struct counter *counter, const struct ring *ring);

struct counter_reading {
	uint64_t value, time_enabled, time_running, lost;
};
int counter_read(struct counter *counter, struct counter_reading *reading);

/* `size` is a power of two pages. The ring must be closed before its owner. */
int ring_open(const struct counter *owner, size_t size, struct ring **result);
void ring_close(struct ring *ring);
int ring_fd(const struct ring *ring);
size_t ring_unread_bytes(struct ring *ring);

/*
 * Threads may read a ring side by side. The records go to the first that claims them; what the
 * others saw may have been overwritten as they looked, and must be thrown away.
 */
struct ring_reading {
	uint8_t *joined; /* the caller's room for a record that wraps round the end */
	struct ring *ring;
	uint64_t start, at, end;
};
enum { JOINED_SIZE = 1 << 16 };

/* Marks how far this reading goes. False when there is nothing new. */
bool ring_begin(struct ring *ring, struct ring_reading *reading);
/* The next whole record, or NULL. Only `size` can be trusted, not the size in its header. */
const uint8_t *ring_next(struct ring_reading *reading, size_t *size);
/* Gives the kernel back the room up to `at`. False when another thread was first. */
bool ring_claim(struct ring_reading *reading);
