/* Opens a list of events on a target's threads and CPUs, for sampling or for counting. */
#pragma once

#include "events/access.h"
#include "events/libperf.h"
#include "events/spec.h"
#include "events/target.h"

struct opened_counter {
	struct counter *counter;
	uint32_t event; /* its place in the list */
	int tid, cpu;
};
typedef VEC(struct opened_counter) opened_counter_vec;

/*
 * Tries one event, and tones its attribute down until this kernel and this user's rights accept it.
 * `fell_to_user` is set when that meant giving up kernel code.
 */
MUST_USE struct error *opener_negotiate(struct event_spec *spec, const struct target *target,
					const struct access *access, bool *fell_to_user);
/*
 * Opens events[first..end) on each of `cpus`, which is just -1 for counting. Threads that start
 * meanwhile are included; one of those may then also have inherited the events.
 */
MUST_USE struct error *opener_open(const event_spec_vec *specs, size_t first, size_t end,
				   const struct target *target, const int_vec *cpus,
				   const struct access *access, opened_counter_vec *opened);
void opened_counters_cleanup(opened_counter_vec *opened);
