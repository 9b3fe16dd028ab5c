/* Sampling events, their rings, and the stream of records that comes out of them. */
#pragma once

#include <poll.h>

#include "events/opener.h"
#include "perfdata/recording.h"

struct capture;

/* Maps a ring for each CPU, of `wanted` bytes or as near as the limit on locked memory allows. */
MUST_USE struct error *capture_create(const struct target *target, const struct access *access,
				      size_t wanted, struct capture **result);
void capture_destroy(struct capture *capture);
DEFINE_AUTO(capture, struct capture, capture_destroy)
size_t capture_ring_size(const struct capture *capture);

enum following { FOLLOW_TASKS, FOLLOW_CODE, FOLLOW_ALL_MAPPINGS };

/* Gives an attribute the fields that every captured event has. */
void capture_prepare_attr(const struct target *target, struct perf_event_attr *attr);
/*
 * Opens negotiated events, and appends to `specs` one more that follows processes and their
 * mappings from now on. Adds them all to `recording`, which must outlive the capture.
 */
MUST_USE struct error *capture_open(struct capture *capture, event_spec_vec *specs,
				    enum following following, struct recording *recording);
/* Switches all the caller's events, or those with this name. False when there is no such event. */
bool capture_switch(struct capture *capture, const char *name, bool on);

/* Call now and then, on the thread that switches. */
void capture_repeat_switches(struct capture *capture);

/* These two may be called on another thread. */
typedef VEC(struct pollfd) pollfd_vec;
void capture_add_poll_fds(const struct capture *capture, pollfd_vec *fds);
/* Moves the records that are ready to `out`, and ends the round. Returns whether code was mapped.
 */
bool capture_drain(struct capture *capture, byte_buf *out);
/* Samples that the kernel dropped, if it keeps count. */
bool capture_lost(const struct capture *capture, uint32_t event, uint64_t *lost);
