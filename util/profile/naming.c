#include "profile/naming.h"

#include "base/file.h"
#include "profile/labels.h"
#include "symbol/demangle.h"

void naming_init(struct naming *naming, struct profile *profile, struct session *session,
		 unsigned details)
{
	*naming = (struct naming){ .profile = profile, .session = session, .details = details };
	vec_cover(&naming->locations, session->stacks.locations.len);
	vec_cover(&naming->lists_by_chain, 2 * session->stacks.chains.items.len);
}

void naming_cleanup(struct naming *naming)
{
	vec_free(&naming->locations);
	vec_free(&naming->lists_by_chain);
	idmap_cleanup(&naming->name_by_symbol);
	vec_free(&naming->scratch);
	vec_free(&naming->label);
}

/* The locations of one binary. The kernel and its modules count as one. */
struct job {
	u32_vec locations;
	source_frame_vec frames; /* of each location in turn */
};

struct resolving {
	struct loop loop;
	struct naming *naming;
	VEC(struct job) jobs;
};

DEFINE_ORDER(largest_first, struct job)
{
	return a->locations.len != b->locations.len ? ORDER(b->locations.len, a->locations.len)
						    : ORDER(a->locations.at[0], b->locations.at[0]);
}

static void fetch_binary(struct loop *loop, size_t index, size_t worker)
{
	const struct resolving *work = container_of(loop, struct resolving, loop);
	struct session *session = work->naming->session;
	if (worker == 0)
		progress_update(session->options->progress, "Asking for symbols", index,
				work->jobs.len);
	finder_debug(resolver_finder(session->resolver),
		     session_binary_at(session, work->jobs.at[index].locations.at[0]));
}

static void resolve_binary(struct loop *loop, size_t index, size_t worker)
{
	const struct resolving *work = container_of(loop, struct resolving, loop);
	const unsigned details = work->naming->details;
	struct session *session = work->naming->session;
	struct job *job = &work->jobs.at[index];
	if (worker == 0)
		progress_update(session->options->progress, "Reading symbols", index,
				work->jobs.len);
	vec_each(location, &job->locations) {
		const struct binary *binary = session_binary_at(session, *location);
		const uint64_t place = session->stacks.locations.at[*location].place;
		resolver_find(session->resolver, binary, place,
			      &work->naming->locations.at[*location].found);
		resolver_trace(session->resolver, binary, place, details & DETAIL_INLINES,
			       details & DETAIL_LINES, &job->frames);
	}
}

static uint32_t name_of(struct naming *naming, const struct binary *binary,
			const struct resolution *found)
{
	uint32_t *name = idmap_entry(&naming->name_by_symbol, label_key(binary, found), binary->id);
	if (*name == NO_ID) {
		naming->label.len = 0;
		label_function(binary, found, &naming->label);
		*name = pool_add_str(&naming->profile->strings, buf_cstr(&naming->label));
	}
	return *name;
}

static uint32_t line_of(struct naming *naming, const struct source_frame *frame)
{
	if (!(naming->details & DETAIL_LINES))
		return 0;
	naming->label.len = 0;
	buf_str(&naming->label, frame->file ? path_base(frame->file) : "??");
	buf_char(&naming->label, ':');
	buf_decimal(&naming->label, frame->line, 0, ' ');
	return pool_add_str(&naming->profile->strings, buf_cstr(&naming->label));
}

static void list_functions(struct naming *naming, const struct job *job)
{
	struct profile *profile = naming->profile;
	const struct source_frame *frame = job->frames.at;
	vec_each(location, &job->locations) {
		const struct binary *binary = session_binary_at(naming->session, *location);
		struct named_location *named = &naming->locations.at[*location];
		const uint32_t dso = pool_add_str(&profile->strings, binary->name);
		naming->scratch.len = 0;
		do {
			const uint32_t name =
				name_of(naming, binary,
					frame->name ? &(struct resolution){ .symbol = frame->name }
						    : &named->found);
			vec_push(&naming->scratch,
				 profile_add_function(
					 profile,
					 (struct function){ name, dso, line_of(naming, frame) }));
		} while (frame++->name);
		named->list = pool_add(&profile->lists, naming->scratch.at,
				       naming->scratch.len * sizeof(uint32_t));
	}
}

void naming_resolve(struct naming *naming)
{
	enum { DOWNLOADS_AT_ONCE = 16 };
	struct session *session = naming->session;
	struct resolving work = { .loop = { fetch_binary }, .naming = naming };
	AUTO(idmap) struct idmap job_by_binary = { 0 };
	for (uint32_t location = 0; location < session->stacks.locations.len; location++) {
		if (!naming->locations.at[location].is_wanted)
			continue;
		const struct binary *binary = session_binary_at(session, location);
		const uint32_t job =
			idmap_intern(&job_by_binary, binary_in_kernel(binary) ? NO_ID : binary->id,
				     0, work.jobs.len);
		vec_cover(&work.jobs, job);
		vec_push(&work.jobs.at[job].locations, location);
	}
	vec_sort(&work.jobs, largest_first);
	if (finder_has_servers(resolver_finder(session->resolver))) {
		AUTO(team) struct team *downloaders = team_create(DOWNLOADS_AT_ONCE);
		team_run(downloaders, &work.loop, work.jobs.len);
	}
	work.loop.run = resolve_binary;
	team_run(session->team, &work.loop, work.jobs.len);
	progress_end(session->options->progress);
	vec_each(job, &work.jobs) {
		list_functions(naming, job);
		vec_free(&job->locations);
		vec_free(&job->frames);
	}
	vec_free(&work.jobs);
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
