#include "profile/stacks.h"

#include "base/hash.h"

/* The shortcuts depend on the address space, so a run of many processes would collect them without
 * end. */
enum { MOST_SHORTCUTS = 1 << 19 };

void stacks_seal(struct stacks *stacks)
{
	idmap_cleanup(&stacks->location_by_place);
	idmap_cleanup(&stacks->chain_by_raw);
	idmap_cleanup(&stacks->chains.by_hash);
}

void stacks_cleanup(struct stacks *stacks)
{
	stacks_seal(stacks);
	vec_free(&stacks->locations);
	pool_cleanup(&stacks->chains);
	vec_free(&stacks->scratch);
	vec_free(&stacks->found);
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
		return (struct location){
			address + mapping->bias +
				(mapping->is_generated ? spaces->jit_epoch << JIT_EPOCH_SHIFT : 0),
			mapping->binary, is_return
		};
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

static uint32_t add_chain(struct stacks *stacks, const struct stack_request *request)
{
	const struct address_spaces *spaces = &request->spaces;
	const bool is_unwound = request->is_unwound;
	struct cursor chain = request->chain;
	uint8_t mode = request->mode;
	bool is_return = request->had_leaf;
	u32_vec *words = &stacks->scratch;
	__typeof__(stacks->found) *found = &stacks->found;
	uint32_t markers = 0;
	found->len = 0;
	words->len = 0;
	vec_push(words, request->has_chain ? STACK_WALKED : STACK_NONE);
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
		vec_push(found, location);
		markers = 0;
		is_return = true;
	}
	const size_t first =
		stacks->keeps_only_roots && found->len > ROOT_FRAMES ? found->len - ROOT_FRAMES : 0;
	for (size_t i = first; i < found->len; i++)
		vec_push(words, add_location(stacks, found->at[i]));
	/* The kernel stops at this depth unless it is told otherwise. */
	if (request->has_chain && mode == PERF_RECORD_MISC_KERNEL &&
	    found->len + 1 >= PERF_MAX_STACK_DEPTH)
		words->at[0] = STACK_TOO_DEEP;
	else if (is_unwound)
		words->at[0] = MIN(markers, STACK_LAST_STORED);
	return pool_add(&stacks->chains, words->at, words->len * sizeof(*words->at));
}

void stacks_prepare(const struct stacks *stacks, const struct sample *sample,
		    struct stack_request *request)
{
	const struct address_spaces *spaces = &request->spaces;
	request->mode = misc_cpu_mode(sample->misc);
	request->leaf = locate(spaces, request->mode, sample->ip, false);
	idmap_prefetch(&stacks->location_by_place, request->leaf.place,
		       pair_of(request->leaf.binary, false));
	if (!request->has_chain) {
		request->chain.at = request->chain.end;
		request->is_unwound = request->had_leaf = false;
		request->key[0] = request->key[1] = 0;
		return;
	}
	request->had_leaf = skip_leaf(&request->chain, request->mode);
	const XXH128_hash_t hash = XXH3_128bits(request->chain.at, cursor_left(&request->chain));
	const uint64_t user = spaces->user ? spaces->user->version : 0,
		       kernel = spaces->kernel ? spaces->kernel->version : 0;
	request->key[0] = hash.low64 ^ user ^ spaces->jit_epoch << JIT_EPOCH_SHIFT;
	request->key[1] = hash.high64 ^ ((kernel << 24 | spaces->kernel_binary) << 5 |
					 (uint64_t)request->mode << 2 |
					 (uint64_t)request->had_leaf << 1 | request->is_unwound);
	idmap_prefetch(&stacks->chain_by_raw, request->key[0], request->key[1]);
}

void stacks_add(struct stacks *stacks, const struct stack_request *request, uint32_t *leaf,
		uint32_t *callers)
{
	*leaf = add_location(stacks, request->leaf);
	if (stacks->chain_by_raw.count >= MOST_SHORTCUTS)
		idmap_cleanup(&stacks->chain_by_raw);
	uint32_t *id = idmap_entry(&stacks->chain_by_raw, request->key[0], request->key[1]);
	if (*id == NO_ID)
		*id = add_chain(stacks, request);
	*callers = *id;
}
