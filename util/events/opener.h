/* Opens a list of events on a target's threads and CPUs, for sampling or for counting. */
#pragma once

#include "events/access.h"
#include "events/counters.h"
#include "events/spec.h"
#include "events/target.h"

/* Where to open events, and what becomes of them. */
struct opening {
	const event_spec_vec *specs;
	size_t first, end; /* the ones to open */
	const struct target *target;
	const int_vec *cpus;	   /* just -1 for counting */
	struct ring *const *rings; /* by CPU; NULL for counting */
	const struct access *access;
	struct counters *opened;
};

/*
 * Tries one event, and tones its attribute down until this kernel and this user's rights accept it.
 * `fell_to_user` is set when that meant giving up kernel code.
 */
MUST_USE struct error *opener_negotiate(struct event_spec *spec, const struct target *target,
					const struct access *access, bool *fell_to_user);
/* Threads that start meanwhile are included; one of those may then also have inherited the events.
 */
MUST_USE struct error *opener_open(const struct opening *job);
