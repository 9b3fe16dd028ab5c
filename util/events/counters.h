/*
 * Any number of open counters. Each takes a descriptor, and threads times CPUs can pass the limit
 * on those, so batches are shelved with threads that have descriptor tables of their own.
 */
#pragma once

#include "base/error.h"
#include "events/libperf.h"

struct opened_counter {
	struct counter *counter;
	uint32_t event; /* its place in the list of events */
	uint64_t id;	/* 0 unless it writes to a ring */
	int tid, cpu;
};

/* Starts zeroed. */
struct counters {
	VEC(struct opened_counter) all; /* only a visitor may use their `counter` */
	VEC(struct shelf *) shelves;
	size_t shelved;
	bool has_tracepoints;
};

/* Call between groups. */
void counters_make_room(struct counters *counters);

/* Embed this, and recover the outer struct with container_of(). */
struct counter_visitor {
	void (*visit)(struct counter_visitor *visitor, const struct opened_counter *opened);
};

/* The calls may come on other threads, one at a time, which have no other descriptors. */
void counters_visit(const struct counters *counters, struct counter_visitor *visitor);
void counters_cleanup(struct counters *counters);
