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

/* The frames at the root of a chain, which tell whether it is whole. A flat profile needs no
 * others. */
enum { ROOT_FRAMES = 2 };

struct stacks {
	VEC(struct location) locations;
	struct idmap location_by_place;
	struct pool chains;	   /* each is an end, then locations */
	struct idmap chain_by_raw; /* saves looking each address up again */
	u32_vec scratch;
	VEC(struct location) found;
	bool keeps_only_roots;
	bool keeps_unmapped; /* otherwise a chain is cut where it stops being return addresses */
};

/* What a sample's addresses mean. */
struct address_spaces {
	const struct space *user, *kernel;
	uint32_t kernel_binary;
	uint64_t jit_epoch;
};

/* One sample's stack on its way in. The caller fills in the first part. */
struct stack_request {
	struct address_spaces spaces;
	struct cursor chain;
	bool has_chain;
	bool is_unwound; /* the chain's end is marked as in stack_end.h */

	uint8_t mode;
	bool had_leaf;
	struct location leaf;
	uint64_t key[2];
};

/* Preparing several requests before adding any lets their waits for memory overlap. */
void stacks_prepare(const struct stacks *stacks, const struct sample *sample,
		    struct stack_request *request);
void stacks_add(struct stacks *stacks, const struct stack_request *request, uint32_t *leaf,
		uint32_t *callers);
/* Frees what only adding needs. */
void stacks_seal(struct stacks *stacks);
void stacks_cleanup(struct stacks *stacks);

static inline struct chain stacks_chain(const struct stacks *stacks, uint32_t id)
{
	const struct interned *stored = &stacks->chains.items.at[id];
	const uint32_t *words = stored->bytes;
	return (struct chain){ words + 1, stored->size / sizeof(*words) - 1, words[0] };
}
