/* A ring for each CPU. Each belongs to an idle event of tprof's own, so it outlasts the measured
 * threads. */
#pragma once

#include "events/opener.h"

/* Starts zeroed. */
struct rings {
	int_vec cpus; /* those that are online */
	VEC(struct counter *) owners;
	VEC(struct ring *) by_cpu;
	size_t size;
};

/* Each has `wanted` bytes, or as near as the limit on locked memory allows. */
MUST_USE struct error *rings_open(struct rings *rings, const struct target *target,
				  const struct access *access, size_t wanted);
void rings_cleanup(struct rings *rings);
size_t rings_total_size(const struct rings *rings);
/* An event that counts nothing, on the clock that the rings use. */
struct perf_event_attr idle_attr(void);
