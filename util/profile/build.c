/* Builds a profile from a session: counts each distinct raw stack, then names what was counted. */
#include "profile/gaps.h"
#include "profile/naming.h"

/* Its `leaf` and `callers` are still the session's location and chain. */
typedef struct entry raw_entry;

struct builder {
	struct sample_handler handler;
	struct profile *profile;
	struct session *session;
	unsigned details;
	size_t earlier_events, earlier_moments;
	u32_vec event_ids;
	struct idmap context_by_key;
	VEC(raw_entry) counted;
	struct idmap counted_by_key;
	byte_buf trace;
	struct naming *naming;
};

/* A later recording's event joins an earlier one's of the same name. */
static void add_new_events(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct recording *recording = builder->session->recording;
	while (builder->event_ids.len < recording->events.len) {
		const struct event *event = recording->events.at[builder->event_ids.len];
		uint32_t id = 0;
		while (id < builder->earlier_events &&
		       !streq(profile_string(profile, profile->events.at[id].name), event->name))
			id++;
		vec_push(&builder->event_ids,
			 id < builder->earlier_events ? id : profile_add_event(profile, event));
	}
}

static uint32_t context_of(struct builder *builder, const struct placed_sample *placed)
{
	struct profile *profile = builder->profile;
	const struct sample *sample = placed->sample;
	struct context context = { .pid = builder->details & DETAIL_PID ? sample->origin.pid : 0,
				   .tid = builder->details & DETAIL_TID ? sample->origin.tid : 0,
				   .cpu = builder->details & DETAIL_CPU ? sample->origin.cpu : 0 };
	if (builder->details & DETAIL_TRACE) {
		builder->trace.len = 0;
		tracepoints_print(builder->session->tracepoints, sample, &builder->trace);
		context.trace = pool_add_str(&profile->strings, buf_cstr(&builder->trace));
	}
	const uint64_t what =
		pair_of(placed->comm, sample->event->index << 16 | (uint16_t)context.cpu);
	uint32_t *known = idmap_entry(&builder->context_by_key, what,
				      pair_of((uint32_t)context.pid, (uint32_t)context.tid));
	if (*known == NO_ID || builder->details & DETAIL_TRACE) {
		add_new_events(builder);
		context.event = builder->event_ids.at[sample->event->index];
		context.comm =
			pool_add_str(&profile->strings,
				     machine_string(&builder->session->machine, placed->comm));
		*known = pool_add(&profile->contexts, &context, sizeof(context));
	}
	return *known;
}

static void count_samples(struct sample_handler *handler, const struct placed_sample *placed,
			  size_t count)
{
	struct builder *builder = container_of(handler, struct builder, handler);
	uint32_t contexts[MOST_SAMPLES_AT_ONCE], indexes[MOST_SAMPLES_AT_ONCE];
	for (size_t i = 0; i < count; i++) {
		contexts[i] = context_of(builder, &placed[i]);
		idmap_prefetch(&builder->counted_by_key, pair_of(placed[i].leaf, placed[i].callers),
			       contexts[i]);
	}
	for (size_t i = 0; i < count; i++) {
		indexes[i] = idmap_intern(&builder->counted_by_key,
					  pair_of(placed[i].leaf, placed[i].callers), contexts[i],
					  builder->counted.len);
		if (indexes[i] == builder->counted.len)
			vec_push(&builder->counted,
				 { contexts[i], placed[i].leaf, placed[i].callers, 0, 0 });
	}
	for (size_t i = 0; i < count; i++) {
		builder->counted.at[indexes[i]].samples++;
		builder->counted.at[indexes[i]].period += placed[i].sample->period;
		if (builder->details & DETAIL_TIMELINE)
			vec_push(&builder->profile->timeline,
				 { placed[i].sample->origin.time, placed[i].sample->period,
				   indexes[i] });
	}
}

static struct error *on_pause(struct sample_handler *handler)
{
	naming_get_ahead(container_of(handler, struct builder, handler)->naming);
	return NULL;
}

static void name_locations(const struct builder *builder, struct naming *naming)
{
	const struct stacks *stacks = &builder->session->stacks;
	vec_each(raw, &builder->counted)
		naming_want(naming, raw->leaf);
	for (uint32_t id = 0; id < stacks->chains.items.len; id++) {
		const struct chain chain = stacks_chain(stacks, id);
		for (size_t i = 0; i < chain.depth &&
				   (builder->details & DETAIL_CALLERS || chain.end == STACK_WALKED);
		     i++)
			naming_want(naming, chain.locations[i]);
	}
	naming_resolve(naming);
}

/* For a chain that the kernel or another tool walked. */
static bool reaches_first_frame(const struct naming *naming, uint32_t leaf,
				const struct chain *chain)
{

	const uint32_t root = chain->depth ? chain->locations[chain->depth - 1] : leaf;
	if (binary_in_kernel(session_binary_at(naming->session, root)))
		return true;
	const uint32_t next =
		chain->depth > 1 ? chain->locations[chain->depth - ROOT_FRAMES] : leaf;
	return naming->locations.at[root].starts_threads ||
	       naming->locations.at[next].starts_threads;
}

static void settle_timeline(const struct builder *builder, const u32_vec *entry_by_raw)
{
	for (size_t i = builder->earlier_moments; i < builder->profile->timeline.len; i++) {
		struct moment *moment = &builder->profile->timeline.at[i];
		moment->time -= builder->session->sampled.start;
		moment->entry = entry_by_raw->at[moment->entry];
	}
}

static void add_entries(struct builder *builder, struct naming *naming)
{
	struct profile *profile = builder->profile;
	struct session *session = builder->session;
	const uint32_t no_callers = pool_add(&profile->lists, "", 0);
	uint32_t main_event = NO_ID;
	struct gaps gaps = { 0 };
	AUTO(vec) u32_vec entry_by_raw = { 0 };
	for (size_t i = session->totals.len; i--;)
		if (session->totals.at[i].samples)
			main_event = profile->events.at[builder->event_ids.at[i]].view;
	vec_each(raw, &builder->counted) {
		const struct chain chain = stacks_chain(&session->stacks, raw->callers);
		const struct named_location *leaf = &naming->locations.at[raw->leaf];
		const bool is_cut = chain.end == STACK_WALKED
					    ? !reaches_first_frame(naming, raw->leaf, &chain)
					    : chain.end != STACK_WHOLE && chain.end != STACK_NONE;
		const struct profile_event *event =
			&profile->events.at[entry_context(profile, raw)->event];
		const uint32_t id = profile_add_entry(
			profile,
			(struct entry){ raw->context, leaf->list,
					builder->details & DETAIL_CALLERS
						? naming_chain(naming, raw->callers, is_cut)
						: no_callers,
					raw->samples, raw->period });
		vec_push(&entry_by_raw, id);
		if (event->view != main_event)
			continue;
		const uint64_t weight = entry_weight(profile, raw);
		gaps.total_weight += weight;
		if (!leaf->found.symbol)
			gaps_add(&gaps, (struct gap){ session_binary_at(session, raw->leaf)->id,
						      STACK_WHOLE, weight });
		if (is_cut)
			gaps_add(
				&gaps,
				(struct gap){ session_binary_at(
						      session,
						      chain.depth ? chain.locations[chain.depth - 1]
								  : raw->leaf)
						      ->id,
					      chain.end, weight });
	}
	settle_timeline(builder, &entry_by_raw);
	gaps_explain(&gaps, session, &profile->notes);
}

static void add_totals(struct builder *builder)
{
	struct session *session = builder->session;
	add_new_events(builder);
	for (size_t i = 0; i < session->totals.len; i++) {
		struct profile_event *event =
			&builder->profile->events.at[builder->event_ids.at[i]];
		event->all_samples += session->totals.at[i].samples;
		event->all_period += session->totals.at[i].period;
		event->lost += session_lost(session, session->recording->events.at[i]);
	}
}

struct error *profile_add_session(struct profile *profile, struct session *session,
				  unsigned details)
{
	AUTO(naming) struct naming naming;
	naming_init(&naming, profile, session, details);
	struct builder builder = { .handler = { count_samples, on_pause },
				   .naming = &naming,
				   .profile = profile,
				   .session = session,
				   .details = details,
				   .earlier_events = profile->events.len,
				   .earlier_moments = profile->timeline.len };
	session->stacks.keeps_only_roots = !(details & DETAIL_CALLERS);
	struct error *error = session_run(session, &builder.handler);
	idmap_cleanup(&builder.counted_by_key);
	naming_catch_up(&naming);
	if (!error) {
		notes_copy(&profile->notes, &session->notes);
		add_totals(&builder);
		name_locations(&builder, &naming);
		add_entries(&builder, &naming);
		finder_add_notes(resolver_finder(session->resolver), &profile->notes);
	}
	vec_free(&builder.event_ids);
	idmap_cleanup(&builder.context_by_key);
	vec_free(&builder.counted);
	vec_free(&builder.trace);
	return error;
}
