#include "profile/annotation.h"

#include <sys/stat.h>

#include "base/text.h"
#include "profile/disassembly.h"
#include "profile/naming.h"

struct hit {
	uint32_t event, location;
	uint64_t samples, period;
};

struct hits {
	struct sample_handler handler;
	VEC(struct hit) all;
	struct idmap by_key;
};

static void hits_cleanup(struct hits *hits)
{
	vec_free(&hits->all);
	idmap_cleanup(&hits->by_key);
}

static void count_hits(struct sample_handler *handler, const struct placed_sample *placed,
		       size_t count)
{
	struct hits *hits = container_of(handler, struct hits, handler);
	for (; count--; placed++) {
		const uint32_t event = placed->sample->event->index;
		const uint32_t index =
			idmap_intern(&hits->by_key, pair_of(event, placed->leaf), 0, hits->all.len);
		if (index == hits->all.len)
			vec_push(&hits->all, { event, placed->leaf, 0, 0 });
		hits->all.at[index].samples++;
		hits->all.at[index].period += placed->sample->period;
	}
}

/* `place` is the sampled one, and `offset` how far it is into the function. */
static void add_function(struct annotation *annotation, struct session *session,
			 struct annotated_function function, uint64_t place, uint64_t offset)
{
	AUTO(error)
	struct error *problem = disassemble(session->resolver, &function, place, offset);
	if (problem) {
		problem = error_context(problem, "only the sampled addresses of %s are shown",
					function.name);
		note_from_error(&annotation->notes, "no-code", TAKE(problem));
	}
	vec_append(&annotation->functions, &function, 1);
}

static struct instruction *instruction_at(struct annotated_function *function, uint64_t address)
{
	const size_t after = vec_count_up_to(&function->instructions, address, address);
	if (after && (function->instructions.at[after - 1].text ||
		      function->instructions.at[after - 1].address == address))
		return &function->instructions.at[after - 1];
	vec_push(&function->instructions, { 0 });
	struct instruction *added = &function->instructions.at[after];
	memmove(added + 1, added, (function->instructions.len - 1 - after) * sizeof(*added));
	*added = (struct instruction){ .address = address };
	return added;
}

DEFINE_ORDER(heaviest_first, struct annotated_function)
{
	return ORDER(b->period, a->period);
}

static struct error *gather(struct annotation *annotation, const struct naming *naming,
			    const struct hits *hits, const struct selection *selection,
			    const char *symbol)
{
	const struct profile *profile = naming->profile;
	struct session *session = naming->session;
	struct suggestion near = { .typed = symbol };
	AUTO(idmap) struct idmap by_start = { 0 };
	vec_each(hit, &hits->all) {
		const struct named_location *named = &naming->locations.at[hit->location];
		const uint32_t id = *(const uint32_t *)profile->lists.items.at[named->list].bytes;
		const struct binary *binary = session_binary_at(session, hit->location);
		const char *name = function_name(profile, id);
		if (!selection_has_event(selection, hit->event) ||
		    !selection_has_function(selection, id))
			continue;
		suggestion_offer(&near, name);
		if (!streq(name, symbol) &&
		    !(named->found.symbol && streq(named->found.symbol, symbol)))
			continue;
		const uint32_t index = idmap_intern(&by_start, named->found.start, binary->id,
						    annotation->functions.len);
		if (index == annotation->functions.len)
			add_function(annotation, session,
				     (struct annotated_function){ .name = must_strdup(name),
								  .binary = binary },
				     session->stacks.locations.at[hit->location].place,
				     named->found.offset);
		struct annotated_function *function = &annotation->functions.at[index];
		struct instruction *instruction =
			instruction_at(function, function->start + named->found.offset);
		instruction->samples += hit->samples;
		instruction->period += hit->period;
		function->samples += hit->samples;
		function->period += hit->period;
	}
	vec_sort(&annotation->functions, heaviest_first);
	if (annotation->functions.len)
		return NULL;
	struct error *error = error_new("no sample of %s is in the own code of a function named %s",
					annotation->event_name, symbol);
	return near.best
		       ? error_hint(error, "did you mean %s?", near.best)
		       : error_hint(error, "`tprof report` lists the functions that have samples");
}

struct error *annotation_build(struct annotation *annotation, struct session *session,
			       const char *symbol, const char *event)
{
	AUTO(hits) struct hits hits = { .handler = { count_hits, NULL } };
	AUTO(profile) struct profile profile;
	profile_init(&profile, WEIGHT_PERIOD);
	struct selection selection = { .profile = &profile,
				       .joins_core_types = true,
				       .filter = session->options->filter };
	TRY(session_run(session, &hits.handler));
	notes_copy(&annotation->notes, &session->notes);
	vec_each(each, &session->recording->events)
		profile_add_event(&profile, *each);
	AUTO(naming) struct naming naming;
	naming_init(&naming, &profile, session, 0);
	naming_catch_up(&naming);
	vec_each(hit, &hits.all) {
		profile.events.at[hit->event].all_samples += hit->samples;
		profile.events.at[hit->event].all_period += hit->period;
		naming_want(&naming, hit->location);
	}
	TRY(profile_pick_event(&profile, event, &selection.event));
	if (!hits.all.len)
		return error_hint(error_new("the recording has no samples"),
				  "record a longer run, or loosen the filters");
	annotation->all_period = selection_event(&selection, &annotation->event_name).all_period;
	naming_resolve(&naming);
	return gather(annotation, &naming, &hits, &selection, symbol);
}

void annotation_cleanup(struct annotation *annotation)
{
	vec_each(function, &annotation->functions) {
		vec_each(instruction, &function->instructions)
			free(instruction->text);
		vec_free(&function->instructions);
		free(function->name);
	}
	vec_free(&annotation->functions);
	free(annotation->event_name);
	notes_cleanup(&annotation->notes);
}
