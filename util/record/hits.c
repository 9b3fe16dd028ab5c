#include "record/hits.h"

#include "perfdata/event_names.h"
#include "profile/labels.h"

enum { HOTTEST_COUNT = 10 };

void hits_add(struct hits *hits, struct hit hit)
{
	const uint32_t index = idmap_intern(&hits->by_place, hit.place,
					    pair_of(hit.event, hit.binary), hits->all.len);
	if (index == hits->all.len)
		vec_push(&hits->all, hit);
	else
		hits->all.at[index].period += hit.period;
}

void hits_cleanup(struct hits *hits)
{
	vec_free(&hits->all);
	idmap_cleanup(&hits->by_place);
}

void record_summary_cleanup(struct record_summary *summary)
{
	vec_each(function, &summary->hottest) {
		free(function->name);
		free(function->dso);
	}
	vec_free(&summary->hottest);
	notes_cleanup(&summary->notes);
	free(summary->event_name);
}

struct function_total {
	const struct binary *binary;
	struct resolution found;
	uint64_t period;
};

DEFINE_ORDER(hottest_first, struct function_total)
{
	return a->period != b->period ? ORDER(b->period, a->period)
				      : ORDER(a->found.start, b->found.start);
}

void hits_summarize(const struct hits *hits, const struct recording *recording,
		    const struct machine *machine, struct resolver *resolver,
		    struct record_summary *summary)
{
	AUTO(vec) VEC(struct function_total) totals = { 0 };
	AUTO(idmap) struct idmap by_function = { 0 };
	uint32_t first = NO_ID;
	vec_each(hit, &hits->all)
		first = MIN(first, hit->event);
	if (first == NO_ID)
		return;
	summary->event_name = event_name_without_core_type(recording->events.at[first]->name);
	AUTO(vec) VEC(bool) is_counted = { 0 };
	vec_each(event, &recording->events) {
		AUTO(heap) char *name = event_name_without_core_type((*event)->name);
		vec_push(&is_counted, streq(name, summary->event_name));
	}
	vec_each(hit, &hits->all) {
		struct function_total total = { .binary = machine->binaries.at[hit->binary] };
		if (hit->event >= is_counted.len || !is_counted.at[hit->event])
			continue;
		resolver_find(resolver, total.binary, hit->place, &total.found);
		const uint32_t index =
			idmap_intern(&by_function, label_key(total.binary, &total.found),
				     (uintptr_t)total.binary->name, totals.len);
		if (index == totals.len)
			vec_push(&totals, total);
		vec_cover(&totals, index);
		totals.at[index].period += hit->period;
		summary->period += hit->period;
	}
	vec_sort(&totals, hottest_first);
	/* Names for generated code take another recording, so that is worth knowing now. */
	vec_each(total, &totals)
		if (total->binary->kind == BINARY_ANONYMOUS && !total->found.symbol &&
		    total->period > summary->period / 10)
			note_from_error(&summary->notes, "no-symbols",
					error_context(resolver_problem(resolver, total->binary),
						      "%s has no names", total->binary->name));
	for (size_t i = 0; i < MIN(totals.len, HOTTEST_COUNT); i++) {
		byte_buf name = { 0 };
		label_function(totals.at[i].binary, &totals.at[i].found, &name);
		vec_push(&summary->hottest,
			 { buf_cstr(&name), must_strdup(totals.at[i].binary->name),
			   totals.at[i].period });
	}
}
