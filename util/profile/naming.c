#include "profile/naming.h"

#include "profile/labels.h"

void naming_init(struct naming *naming, struct profile *profile, struct session *session)
{
	*naming = (struct naming){ .profile = profile, .session = session };
	vec_cover(&naming->locations, session->stacks.locations.len);
	vec_cover(&naming->lists_by_chain, 2 * session->stacks.chains.items.len);
}

void naming_cleanup(struct naming *naming)
{
	vec_free(&naming->locations);
	vec_free(&naming->lists_by_chain);
	idmap_cleanup(&naming->function_by_symbol);
	vec_free(&naming->scratch);
	vec_free(&naming->label);
}

struct resolving {
	struct loop loop;
	struct naming *naming;
	VEC(u32_vec) jobs; /* the locations of one binary each; the kernel and its modules count as
			      one */
};

DEFINE_ORDER(largest_first, u32_vec)
{
	return ORDER(b->len, a->len);
}

static void resolve_binary(struct loop *loop, size_t index, size_t worker)
{
	const struct resolving *work = container_of(loop, struct resolving, loop);
	struct session *session = work->naming->session;
	if (worker == 0)
		progress_update(session->options->progress, "Reading symbols", index,
				work->jobs.len);
	vec_each(location, &work->jobs.at[index])
		resolver_find(session->resolver, session_binary_at(session, *location),
			      session->stacks.locations.at[*location].place,
			      &work->naming->locations.at[*location].found);
}

static uint32_t function_of(struct naming *naming, const struct binary *binary,
			    const struct resolution *found)
{
	struct profile *profile = naming->profile;
	uint32_t *function =
		idmap_entry(&naming->function_by_symbol, label_key(binary, found), binary->id);
	if (*function == NO_ID) {
		naming->label.len = 0;
		label_function(binary, found, &naming->label);
		*function = profile_add_function(
			profile, pool_add_str(&profile->strings, binary->name),
			pool_add_str(&profile->strings, buf_cstr(&naming->label)));
	}
	return *function;
}

void naming_resolve(struct naming *naming)
{
	struct session *session = naming->session;
	struct resolving work = { .loop = { resolve_binary }, .naming = naming };
	AUTO(idmap) struct idmap job_by_binary = { 0 };
	const uint32_t count = (uint32_t)session->stacks.locations.len;
	for (uint32_t location = 0; location < count; location++) {
		if (!naming->locations.at[location].is_wanted)
			continue;
		const struct binary *binary = session_binary_at(session, location);
		const uint32_t job =
			idmap_intern(&job_by_binary, binary_in_kernel(binary) ? NO_ID : binary->id,
				     0, work.jobs.len);
		vec_cover(&work.jobs, job);
		vec_push(&work.jobs.at[job], location);
	}
	vec_sort(&work.jobs, largest_first);
	team_run(session->team, &work.loop, work.jobs.len);
	progress_end(session->options->progress);
	vec_each(job, &work.jobs)
		vec_free(job);
	vec_free(&work.jobs);

	for (uint32_t location = 0; location < count; location++) {
		struct named_location *named = &naming->locations.at[location];
		if (!named->is_wanted)
			continue;
		const uint32_t function =
			function_of(naming, session_binary_at(session, location), &named->found);
		named->list = pool_add(&naming->profile->lists, &function, sizeof(function));
	}
}

uint32_t naming_chain(struct naming *naming, uint32_t id, bool is_cut)
{
	uint32_t *known = &naming->lists_by_chain.at[2 * id + is_cut];
	if (*known)
		return *known - 1;
	struct pool *lists = &naming->profile->lists;
	const struct chain chain = stacks_chain(&naming->session->stacks, id);
	naming->scratch.len = 0;
	vec_reserve(&naming->scratch, 1);
	for (size_t i = 0; i < chain.depth; i++) {
		const struct interned *functions =
			&lists->items.at[naming->locations.at[chain.locations[i]].list];
		for (size_t level = 0; level < functions->size / sizeof(uint32_t); level++)
			vec_push(&naming->scratch, ((const uint32_t *)functions->bytes)[level]);
	}
	if (is_cut)
		vec_push(&naming->scratch, naming->profile->truncated);
	*known = pool_add(lists, naming->scratch.at, naming->scratch.len * sizeof(uint32_t)) + 1;
	return *known - 1;
}
