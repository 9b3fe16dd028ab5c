#include "profile/gaps.h"

#include "profile/quality.h"

/* Beyond this many notes of a kind, or below this share, the rest are summed up in one. */
enum { MOST_NAME_NOTES = 20, MOST_STACK_NOTES = 3 };
static const double smallest_percent = 0.05;

void gaps_add(struct gaps *gaps, struct gap gap)
{
	const uint32_t index = idmap_intern(&gaps->by_cause, gap.binary, gap.end, gaps->all.len);
	if (index == gaps->all.len)
		vec_push(&gaps->all, gap);
	else
		gaps->all.at[index].weight += gap.weight;
}

DEFINE_ORDER(heaviest_first, struct gap)
{
	return a->weight != b->weight
		       ? ORDER(b->weight, a->weight)
		       : ORDER(pair_of(a->binary, a->end), pair_of(b->binary, b->end));
}

static void explain_one(const struct gap *gap, double percent, struct session *session,
			note_vec *notes)
{
	const struct binary *binary = session->machine.binaries.at[gap->binary];
	if (gap->end != STACK_WHOLE) {
		struct finder *finder = resolver_finder(session->resolver);
		AUTO(error)
		struct error *missing = gap->end == STACK_NO_FILE && !finder_code(finder, binary)
						? finder_problem(finder, binary)
						: NULL;
		note_cut_stacks(notes, percent, binary->name, gap->end, missing);
		if (binary->kind == BINARY_ANONYMOUS && gap->end == STACK_NO_RULE)
			note_hint(notes, "have the runtime keep frame pointers; for java, add "
					 "-XX:+PreserveFramePointer");
		return;
	}
	note_from_error(notes, "no-symbols",
			error_context(resolver_problem(session->resolver, binary),
				      "%.1f%% of the profile has no names in %s", percent,
				      binary->name));
}

static void explain_kind(const struct gaps *gaps, bool for_stacks, struct session *session,
			 note_vec *notes)
{
	const size_t first_note = notes->len;
	uint64_t rest = 0;
	vec_each(gap, &gaps->all) {
		const double percent = percent_of(gap->weight, gaps->total_weight);
		if ((gap->end != STACK_WHOLE) != for_stacks)
			continue;
		if (notes->len - first_note < (for_stacks ? MOST_STACK_NOTES : MOST_NAME_NOTES) &&
		    percent >= smallest_percent)
			explain_one(gap, percent, session, notes);
		else
			rest += gap->weight;
	}
	if (percent_of(rest, gaps->total_weight) >= smallest_percent)
		note_add(notes, for_stacks ? "truncated-stacks" : "no-symbols",
			 "%.1f%% of the profile has %s in other binaries",
			 percent_of(rest, gaps->total_weight),
			 for_stacks ? "stacks cut short" : "no names");
}

void gaps_explain(struct gaps *gaps, struct session *session, note_vec *notes)
{
	vec_sort(&gaps->all, heaviest_first);
	explain_kind(gaps, false, session, notes);
	explain_kind(gaps, true, session, notes);
	vec_free(&gaps->all);
	idmap_cleanup(&gaps->by_cause);
}
