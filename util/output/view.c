#include "output/view.h"

#include "base/parse.h"

bool view_has_event(const struct view *view, uint32_t event, bool joins_core_types)
{
	const struct profile *profile = view->selection.profile;
	if (joins_core_types && view->event_was_named)
		return event == view->selection.event;
	if (joins_core_types)
		return profile->events.at[event].view == event;
	return !view->event_was_named || selection_has_event(&view->selection, event);
}

struct selection view_before_events(const struct view *view, bool joins_core_types)
{
	struct selection selection = view->selection;
	selection.event = NO_ID;
	selection.joins_core_types = joins_core_types;
	return selection;
}

bool view_next_event(const struct view *view, struct selection *selection)
{
	while (++selection->event < selection->profile->events.len)
		if (view_has_event(view, selection->event, selection->joins_core_types))
			return true;
	return false;
}

struct profile_event view_event(const struct view *view, char **name)
{
	if (view->selection.event != NO_ID)
		return selection_event(&view->selection, name);
	*name = must_strdup("no event");
	return (struct profile_event){ 0 };
}

static bool is_one_of(const char *word, const char *const *choices, int *index)
{
	return !error_discard(parse_choice(word, choices, index));
}

struct error *graph_options_parse(const char *text, struct graph_options *graph)
{
	static const char *const types[] = { "none",   "graph", "fractal", "flat",
					     "folded", "tree",	NULL };
	static const char *const orders[] = { "caller", "callee", NULL }, *const values[] = {
		"percent", "period", "count", NULL
	};
	AUTO(str_vec) str_vec words = { 0 };
	size_t numbers = 0;
	str_vec_split(&words, text, ",");
	vec_each(word, &words) {
		int index = 0;
		double number = 0;
		if (is_one_of(*word, types, &index))
			graph->type = (enum graph_type)index;
		else if (is_one_of(*word, orders, &index))
			graph->order = (enum graph_order)(ORDER_CALLER + index);
		else if (is_one_of(*word, values, &index))
			graph->value = (enum graph_value)index;
		else if (streq(*word, "function"))
			continue;
		else if (numbers == 2 || error_discard(parse_percent(*word, &number)))
			return error_hint(
				error_usage("option -g: unsupported word '%s'", *word),
				"use tree, graph, fractal, flat, folded or none, then a threshold, "
				"caller or callee, and percent, period or count");
		else if (numbers++ == 0)
			graph->threshold = number;
		else
			graph->line_limit = (size_t)number;
	}
	return NULL;
}
