/* The executable mappings of one address space. Spaces are shared, and copied when one is changed.
 */
#pragma once

#include "base/vec.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* added to an address, it gives the place in the binary */
	uint32_t binary;
	bool is_generated;
};

struct space {
	uint32_t users;
	uint64_t version;   /* equal versions have equal mappings */
	uint32_t generated; /* the binary of its generated code, or 0 */
	VEC(struct mapping) mappings;
};

/* NULL is the empty space in all of these. */

static inline struct space *space_hold(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_release(struct space *space);
/* Replaces whatever `mapping` overlaps. With binary NO_ID it leaves a hole. */
void space_map(struct space **slot, struct mapping mapping, uint64_t new_version);

/* How many mappings end at or before `address`. */
static inline size_t space_rank(const struct space *space, uint64_t address)
{
	return space ? vec_count_up_to(&space->mappings, end, address) : 0;
}

static inline const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const size_t rank = space_rank(space, address);
	return space && rank < space->mappings.len && space->mappings.at[rank].start <= address
		       ? &space->mappings.at[rank]
		       : NULL;
}

/* Tries `hint` first: neighbouring frames tend to share a binary. */
static inline const struct mapping *space_find_near(const struct space *space,
						    const struct mapping *hint, uint64_t address)
{
	return hint && address - hint->start < hint->end - hint->start ? hint
								       : space_find(space, address);
}
