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
/* Marks how far this round of reading goes. False when there is nothing new. */
bool ring_begin(struct ring *ring);
/* The next whole record, or NULL. Its room is given back to the kernel by the next call. */
const uint8_t *ring_next(struct ring *ring);
