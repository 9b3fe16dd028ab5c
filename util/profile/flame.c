#include "profile/flame.h"

struct adder {
	struct flame *flame;
	const struct profile *profile;
	u32_vec frame_by_function, frame_by_comm; /* each one more than its id */
	struct idmap node_by_callers;
	byte_buf key;
};

static uint32_t frame_of(struct adder *adder, uint32_t *known, const char *name, const char *dso)
{
	if (*known)
		return *known - 1;
	adder->key.len = 0;
	buf_str(&adder->key, name);
	if (dso) {
		buf_char(&adder->key, '\0');
		buf_str(&adder->key, dso);
	}
	const uint32_t id =
		pool_add(&adder->flame->frame_keys, buf_cstr(&adder->key), adder->key.len);
	if (id == adder->flame->frames.len)
		vec_push(&adder->flame->frames, { name, dso });
	*known = id + 1;
	return id;
}

static uint32_t child_of(struct flame *flame, uint32_t parent, uint32_t frame)
{
	const uint32_t node =
		idmap_intern(&flame->node_by_key, pair_of(parent, frame), 0, flame->nodes.len);
	if (node == flame->nodes.len)
		vec_push(&flame->nodes, { parent, frame });
	return node;
}

static uint32_t descend(struct adder *adder, uint32_t node, const uint32_t *functions,
			uint32_t count)
{
	while (count--) {
		const uint32_t function = functions[count];
		uint32_t *known = &adder->frame_by_function.at[function];
		node = child_of(adder->flame, node,
				*known ? *known - 1
				       : frame_of(adder, known,
						  function_name(adder->profile, function),
						  function_dso(adder->profile, function)));
	}
	return node;
}

static uint32_t add_entry(struct adder *adder, const struct entry *entry)
{
	const struct stack stack = entry_stack(adder->profile, entry);
	const uint32_t comm = entry_context(adder->profile, entry)->comm;
	uint32_t *caller = idmap_entry(&adder->node_by_callers, pair_of(comm, entry->callers), 0);
	if (*caller == NO_ID) {
		const uint32_t root = frame_of(adder, &adder->frame_by_comm.at[comm],
					       profile_string(adder->profile, comm), NULL);
		*caller = descend(adder, child_of(adder->flame, NO_ID, root), stack.callers,
				  stack.depth - stack.own);
	}
	return descend(adder, *caller, stack.leaf, stack.own);
}

void flame_add(struct flame *flame, const struct selection *selection, u32_vec *ends)
{
	struct adder adder = { .flame = flame, .profile = selection->profile };
	vec_cover(&adder.frame_by_function, adder.profile->functions.len);
	vec_cover(&adder.frame_by_comm, adder.profile->strings.items.len);
	ends->len = 0;
	vec_each(entry, &adder.profile->entries)
		vec_push(ends,
			 selection_has_entry(selection, entry) ? add_entry(&adder, entry) : NO_ID);
	vec_free(&adder.frame_by_function);
	vec_free(&adder.frame_by_comm);
	idmap_cleanup(&adder.node_by_callers);
	vec_free(&adder.key);
}

void flame_cleanup(struct flame *flame)
{
	vec_free(&flame->frames);
	vec_free(&flame->nodes);
	pool_cleanup(&flame->frame_keys);
	idmap_cleanup(&flame->node_by_key);
}
