#include "profile/stacks.h"

#include "base/hash.h"

/* The shortcuts depend on the address space, so a run of many processes would collect them without
 * end. */
enum { MOST_SHORTCUTS = 1 << 19 };

void stacks_cleanup(struct stacks *stacks)
{
	vec_free(&stacks->locations);
	idmap_cleanup(&stacks->location_by_place);
	pool_cleanup(&stacks->chains);
	idmap_cleanup(&stacks->chain_by_raw);
	vec_free(&stacks->scratch);
}

static inline struct location locate(const struct address_spaces *spaces, uint8_t mode,
				     uint64_t address, bool is_return)
{
	const bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	const bool in_user =
		mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	address -= is_return;
	const struct mapping *mapping = space_find(in_kernel ? spaces->kernel
						   : in_user ? spaces->user
							     : NULL,
						   address);
	if (mapping)
		return (struct location){ address + mapping->bias, mapping->binary, is_return };
	return (struct location){ address, in_kernel ? spaces->kernel_binary : UNKNOWN_BINARY,
				  is_return };
}

static inline uint32_t add_location(struct stacks *stacks, struct location location)
{
	const uint32_t id =
		idmap_intern(&stacks->location_by_place, location.place,
			     pair_of(location.binary, location.is_return), stacks->locations.len);
	if (id == stacks->locations.len)
		vec_push(&stacks->locations, location);
	return id;
}

uint32_t stacks_add_leaf(struct stacks *stacks, const struct address_spaces *spaces,
			 const struct sample *sample)
{
	return add_location(stacks, locate(spaces, misc_cpu_mode(sample->misc), sample->ip, false));
}

uint32_t stacks_add_no_callers(struct stacks *stacks)
{
	return pool_add(&stacks->chains, &(uint32_t){ STACK_NONE }, sizeof(uint32_t));
}

static uint8_t mode_after(uint64_t marker)
{
	if (marker == PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return marker == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_HYPERVISOR;
}

/* A chain starts with the sampled address, which is the leaf and so no caller. */
static bool skip_leaf(struct cursor *chain, uint8_t mode)
{
	struct cursor in = *chain;
	uint64_t entry = cursor_u64(&in);
	if (entry >= PERF_CONTEXT_MAX) {
		if (mode_after(entry) != mode && mode_after(entry) != PERF_RECORD_MISC_HYPERVISOR)
			return false;
		entry = cursor_u64(&in);
	}
	if (in.overrun || entry >= PERF_CONTEXT_MAX)
		return false;
	*chain = in;
	return true;
}

static uint32_t add_chain(struct stacks *stacks, const struct address_spaces *spaces,
			  struct cursor chain, uint8_t mode, bool is_return, bool is_unwound)
{
	u32_vec *words = &stacks->scratch;
	uint32_t markers = 0;
	words->len = 0;
	vec_push(words, STACK_WALKED);
	while (cursor_left(&chain)) {
		const uint64_t entry = cursor_u64(&chain);
		if (entry >= PERF_CONTEXT_MAX) {
			mode = mode_after(entry);
			markers++;
			is_return = false;
			continue;
		}
		const struct location location = locate(spaces, mode, entry, is_return);
		if (location.binary == UNKNOWN_BINARY && is_return && !stacks->keeps_unmapped &&
		    !is_unwound)
			break;
		vec_push(words, add_location(stacks, location));
		markers = 0;
		is_return = true;
	}
	if (is_unwound)
		words->at[0] = MIN(markers, STACK_LAST_STORED);
	return pool_add(&stacks->chains, words->at, words->len * sizeof(*words->at));
}

uint32_t stacks_add_callers(struct stacks *stacks, const struct address_spaces *spaces,
			    const struct sample *sample, struct cursor chain, bool is_unwound)
{
	const uint8_t mode = misc_cpu_mode(sample->misc);
	const bool had_leaf = skip_leaf(&chain, mode);
	const XXH128_hash_t hash = XXH3_128bits(chain.at, cursor_left(&chain));
	const uint64_t user = spaces->user ? spaces->user->version : 0,
		       kernel = spaces->kernel ? spaces->kernel->version : 0;
	const uint64_t circumstances = (kernel << 24 | spaces->kernel_binary) << 5 |
				       (uint64_t)mode << 2 | (uint64_t)had_leaf << 1 | is_unwound;
	if (stacks->chain_by_raw.count >= MOST_SHORTCUTS)
		idmap_cleanup(&stacks->chain_by_raw);
	uint32_t *id =
		idmap_entry(&stacks->chain_by_raw, hash.low64 ^ user, hash.high64 ^ circumstances);
	if (*id == NO_ID)
		*id = add_chain(stacks, spaces, chain, mode, had_leaf, is_unwound);
	return *id;
}
