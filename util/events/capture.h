/* Sampling events and their rings. */
#pragma once

#include "events/sweep.h"

struct capture;

/* Maps a ring for each CPU, of `wanted` bytes or as near as the limit on locked memory allows. */
MUST_USE struct error *capture_create(const struct target *target, const struct access *access,
				      size_t wanted, struct capture **result);
void capture_destroy(struct capture *capture);
DEFINE_AUTO(capture, struct capture, capture_destroy)
size_t capture_ring_size(const struct capture *capture);
/* How many threads capture_open() found. */
size_t capture_thread_count(const struct capture *capture);

enum following { FOLLOW_TASKS, FOLLOW_CODE, FOLLOW_ALL_MAPPINGS };

/* Gives an attribute the fields that every captured event has. */
void capture_prepare_attr(const struct target *target, struct perf_event_attr *attr);
/*
 * Opens negotiated events, and appends to `specs` one more that follows processes and their
 * mappings. Adds them all to `recording`, which must outlive the capture. `stays_on` promises that
 * they will be switched off only at the end.
 */
MUST_USE struct error *capture_open(struct capture *capture, event_spec_vec *specs,
				    enum following following, bool stays_on,
				    struct recording *recording);
/* Makes sure that running processes are followed from now on. The rings must be being emptied. */
void capture_follow(struct capture *capture);
/* Switches all the caller's events, or those with this name. False when there is no such event. */
bool capture_switch(struct capture *capture, const char *name, bool on);

/* Call now and then, on the thread that switches. */
void capture_repeat_switches(struct capture *capture);

struct sweeper capture_sweeper(const struct capture *capture);
/* Whether the record comes from a second copy of an event on one thread. Ask in time order. */
bool capture_is_repeat(struct capture *capture, const struct record *record);
/* Samples that the kernel dropped, if it keeps count. */
bool capture_lost(const struct capture *capture, uint32_t event, uint64_t *lost);
