/* Each distinct code location and chain of callers, kept once, before anything has a name. */
#pragma once

#include "machine/machine.h"
#include "perfdata/stack_end.h"

struct location {
	uint64_t place;
	uint32_t binary;
	bool is_return; /* `place` is one before a return address, and so inside the call */
};

/* The callers of a sampled location, innermost first. */
struct chain {
	const uint32_t *locations;
	size_t depth;
	enum stack_end end;
};

struct stacks {
	VEC(struct location) locations;
	struct idmap location_by_place;
	struct pool chains;	   /* each is an end, then locations */
	struct idmap chain_by_raw; /* saves looking each address up again */
	u32_vec scratch;
	bool keeps_unmapped; /* otherwise a chain is cut where it stops being return addresses */
};

/* What a sample's addresses mean. */
struct address_spaces {
	const struct space *user, *kernel;
	uint32_t kernel_binary;
};

uint32_t stacks_add_leaf(struct stacks *stacks, const struct address_spaces *spaces,
			 const struct sample *sample);
/* `is_unwound` says that the chain's end is marked as in stack_end.h. */
uint32_t stacks_add_callers(struct stacks *stacks, const struct address_spaces *spaces,
			    const struct sample *sample, struct cursor chain, bool is_unwound);
uint32_t stacks_add_no_callers(struct stacks *stacks);
void stacks_cleanup(struct stacks *stacks);

static inline struct chain stacks_chain(const struct stacks *stacks, uint32_t id)
{
	const struct interned *stored = &stacks->chains.items.at[id];
	const uint32_t *words = stored->bytes;
	return (struct chain){ words + 1, stored->size / sizeof(*words) - 1, words[0] };
}
