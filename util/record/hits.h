/* Counts where samples fell, so that the end of a recording needs no second pass over it. */
#pragma once

#include "perfdata/stack_end.h"
#include "record/summary.h"
#include "symbol/resolver.h"

struct hit {
	uint32_t event, binary;
	uint64_t place, period;
};

struct hits {
	VEC(struct hit) all;
	struct idmap by_place;
};

void hits_add(struct hits *hits, struct hit hit);
/* Names the hits of the first event that has any, and fills in the summary's hottest functions. */
void hits_summarize(const struct hits *hits, const struct recording *recording,
		    const struct machine *machine, struct resolver *resolver,
		    struct record_summary *summary);
void hits_cleanup(struct hits *hits);
