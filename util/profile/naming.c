#include "profile/naming.h"

#include "base/file.h"
#include "unwind/unwinder.h"

struct unresolved {
	const struct binary *binary;
	uint64_t place;
	uint32_t location;
};

static bool starts_threads(const char *symbol)
{
	/* The C library has no frame pointers, so a walk that reaches its start-up code has got as
	 * far as any can. */
	static const char *const names[] = { "_start",
					     "main",
					     "__libc_start_main",
					     "__libc_start_call_main",
					     "__libc_init",
					     "_dl_start_user",
					     "_dl_start",
					     "start_thread",
					     "thread_start",
					     "clone",
					     "clone3",
					     "__clone",
					     "__clone3",
					     "__start_thread",
					     "runtime.goexit",
					     "runtime.goexit.abi0" };
	const size_t length = symbol ? strcspn(symbol, "@") : 0;
	array_each(name, names)
		if (length && *symbol == **name && strncmp(symbol, *name, length) == 0 &&
		    !(*name)[length])
			return true;
	return false;
}

static void resolve_job(struct naming *naming, struct naming_job *job)
{
	struct resolver *resolver = naming->session->resolver;
	vec_each(next, &job->waiting) {
		struct named_location *named = &naming->locations.at[next->location];
		named->is_resolved = true;
		named->first_frame = (uint32_t)job->frames.len;
		resolver_find(resolver, next->binary, next->place, &named->found);
		named->starts_threads = starts_threads(named->found.symbol);
		resolver_trace(resolver, next->binary, next->place,
			       naming->details & DETAIL_INLINES, naming->details & DETAIL_LINES,
			       &job->frames);
	}
	if (job->waiting.len)
		resolver_trim(resolver, job->waiting.at[0].binary);
	vec_free(&job->waiting);
}

static void resolve_ahead(struct errand *errand)
{
	struct naming *naming = container_of(errand, struct naming, errand);
	vec_each(job, &naming->jobs)
		resolve_job(naming, job);
}

void naming_init(struct naming *naming, struct profile *profile, struct session *session,
		 unsigned details)
{
	*naming = (struct naming){ .profile = profile,
				   .session = session,
				   .details = details,
				   .helper = errands_create(),
				   .errand.run = resolve_ahead };
}

void naming_cleanup(struct naming *naming)
{
	errands_cleanup(&naming->helper);
	vec_each(job, &naming->jobs) {
		vec_free(&job->waiting);
		vec_free(&job->frames);
	}
	vec_free(&naming->jobs);
	idmap_cleanup(&naming->job_by_binary);
	vec_free(&naming->locations);
	vec_free(&naming->lists_by_chain);
	labels_cleanup(&naming->labels);
	vec_free(&naming->scratch);
	vec_free(&naming->label);
}

static void enqueue(struct naming *naming, uint32_t location)
{
	const struct binary *binary = session_binary_at(naming->session, location);
	const uint32_t job =
		idmap_intern(&naming->job_by_binary, binary_in_kernel(binary) ? NO_ID : binary->id,
			     0, naming->jobs.len);
	vec_cover(&naming->jobs, job);
	vec_push(&naming->jobs.at[job].waiting,
		 { binary, naming->session->stacks.locations.at[location].place, location });
	naming->locations.at[location].job = job;
}

static bool has_spare_core(const struct session *session)
{
	/* Unwinding uses every core, and the files too. */
	vec_each(event, &session->recording->events)
		if (event_needs_unwinding(*event) && session_wants_callers(session, *event))
			return false;
	return team_size(session->team) > 1 &&
	       !finder_has_servers(resolver_finder(session->resolver)) &&
	       reader_has_more(session->reader);
}

void naming_get_ahead(struct naming *naming)
{
	struct session *session = naming->session;
	const size_t first = naming->locations.len, end = session->stacks.locations.len;
	if (first == end || errands_pending(naming->helper) || !has_spare_core(session))
		return;
	vec_cover(&naming->locations, end - 1);
	/* Other names, and the search for a binary's code, depend on what is still being read. */
	for (uint32_t location = (uint32_t)first; location < end; location++)
		if (finder_code(resolver_finder(session->resolver),
				session_binary_at(session, location)))
			enqueue(naming, location);
	errands_add(naming->helper, &naming->errand);
}

void naming_catch_up(struct naming *naming)
{
	errands_cleanup(&naming->helper);
	vec_cover(&naming->locations, naming->session->stacks.locations.len);
	vec_cover(&naming->lists_by_chain, 2 * naming->session->stacks.chains.items.len);
}

struct resolving {
	struct loop loop;
	struct naming *naming;
	VEC(struct naming_job *) jobs;
};

DEFINE_ORDER(largest_first, struct naming_job *)
{
	return ORDER((*b)->waiting.len, (*a)->waiting.len);
}

static void fetch_binary(struct loop *loop, size_t index, size_t worker)
{
	const struct resolving *work = container_of(loop, struct resolving, loop);
	struct session *session = work->naming->session;
	if (worker == 0)
		progress_update(session->options->progress, "Asking for symbols", index,
				work->jobs.len);
	finder_debug(resolver_finder(session->resolver),
		     work->jobs.at[index]->waiting.at[0].binary);
}

static void resolve_binary(struct loop *loop, size_t index, size_t worker)
{
	const struct resolving *work = container_of(loop, struct resolving, loop);
	if (worker == 0)
		progress_update(work->naming->session->options->progress, "Reading symbols", index,
				work->jobs.len);
	resolve_job(work->naming, work->jobs.at[index]);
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

static void list_functions(struct naming *naming, uint32_t location)
{
	struct profile *profile = naming->profile;
	struct named_location *named = &naming->locations.at[location];
	const struct source_frame *frame =
		&naming->jobs.at[named->job].frames.at[named->first_frame];
	const struct binary *binary = session_binary_at(naming->session, location);
	const uint32_t dso = pool_add_str(&profile->strings, binary->name);
	naming->scratch.len = 0;
	do {
		const uint32_t name =
			labels_intern(&naming->labels, &profile->strings, binary,
				      frame->name ? &(struct resolution){ .symbol = frame->name }
						  : &named->found);
		vec_push(&naming->scratch,
			 profile_add_function(
				 profile, (struct function){ name, dso, line_of(naming, frame) }));
	} while (frame++->name);
	named->list = pool_add(&profile->lists, naming->scratch.at,
			       naming->scratch.len * sizeof(uint32_t));
}

void naming_resolve(struct naming *naming)
{
	enum { DOWNLOADS_AT_ONCE = 16 };
	struct session *session = naming->session;
	struct resolving work = { .loop = { fetch_binary }, .naming = naming };
	for (uint32_t location = 0; location < naming->locations.len; location++)
		if (naming->locations.at[location].is_wanted &&
		    !naming->locations.at[location].is_resolved)
			enqueue(naming, location);
	vec_each(job, &naming->jobs)
		if (job->waiting.len)
			vec_push(&work.jobs, job);
	vec_sort(&work.jobs, largest_first);
	if (finder_has_servers(resolver_finder(session->resolver))) {
		AUTO(team) struct team *downloaders = team_create(DOWNLOADS_AT_ONCE);
		team_run(downloaders, &work.loop, work.jobs.len);
	}
	work.loop.run = resolve_binary;
	team_run(session->team, &work.loop, work.jobs.len);
	progress_end(session->options->progress);
	vec_free(&work.jobs);
	for (uint32_t location = 0; location < naming->locations.len; location++)
		if (naming->locations.at[location].is_wanted)
			list_functions(naming, location);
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
