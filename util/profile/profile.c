#include "profile/profile.h"

#include "perfdata/event_names.h"

void profile_init(struct profile *profile, enum weight weight)
{
	*profile = (struct profile){ .weight = weight };
	const uint32_t nothing = pool_add_str(&profile->strings, "");
	profile->truncated = profile_add_function(
		profile, (struct function){ pool_add_str(&profile->strings, "[truncated]"), nothing,
					    nothing });
}

void profile_cleanup(struct profile *profile)
{
	pool_cleanup(&profile->strings);
	vec_free(&profile->events);
	vec_free(&profile->functions);
	idmap_cleanup(&profile->function_by_name);
	idmap_cleanup(&profile->view_by_name);
	pool_cleanup(&profile->lists);
	pool_cleanup(&profile->contexts);
	vec_free(&profile->entries);
	vec_free(&profile->timeline);
	idmap_cleanup(&profile->entry_by_key);
	notes_cleanup(&profile->notes);
}

uint32_t profile_add_function(struct profile *profile, struct function function)
{
	const uint32_t id =
		idmap_intern(&profile->function_by_name, pair_of(function.dso, function.name),
			     function.line, profile->functions.len);
	if (id == profile->functions.len)
		vec_push(&profile->functions, function);
	return id;
}

uint32_t profile_add_entry(struct profile *profile, struct entry entry)
{
	const uint32_t id = idmap_intern(&profile->entry_by_key, pair_of(entry.leaf, entry.callers),
					 entry.context, profile->entries.len);
	if (id == profile->entries.len) {
		vec_push(&profile->entries, entry);
		return id;
	}
	profile->entries.at[id].samples += entry.samples;
	profile->entries.at[id].period += entry.period;
	return id;
}

uint32_t profile_add_event(struct profile *profile, const struct event *event)
{
	const uint32_t id = (uint32_t)profile->events.len;
	AUTO(heap) char *common = event_name_without_core_type(event->name);
	const uint32_t name = pool_add_str(&profile->strings, event->name),
		       common_name = pool_add_str(&profile->strings, common);

	const uint32_t view = idmap_intern(&profile->view_by_name, common_name,
					   name == common_name ? id + 1 : 0, id);
	vec_push(&profile->events,
		 { .name = name, .view = view, .counts_time = event_counts_time(event) });
	return id;
}

struct error *profile_pick_event(const struct profile *profile, const char *name, uint32_t *event)
{
	AUTO(vec) byte_buf present = { 0 };
	int best_score = 0;
	*event = NO_ID;
	vec_each(each, &profile->events) {
		const char *own = profile_string(profile, each->name);
		const int score =
			name && !event_name_matches(name, own)
				? 0
				: 1 + (each->all_samples > 0) + 2 * (name && streq(name, own));
		if (score > best_score) {
			best_score = score;
			*event = (uint32_t)(each - profile->events.at);
		}
		if (present.len < 400)
			buf_printf(&present, "%s%s", present.len ? ", " : "", own);
	}
	if (name && *event == NO_ID)
		return error_hint(error_new("the recording has no event '%s'", name), "it has: %s",
				  buf_cstr(&present));
	return NULL;
}

bool selection_has_event(const struct selection *selection, uint32_t event)
{
	const struct profile_event *events = selection->profile->events.at;
	return event == selection->event ||
	       (selection->joins_core_types && events[event].view == events[selection->event].view);
}

bool selection_has_function(const struct selection *selection, uint32_t function)
{
	return !selection->filter || !filter_has_functions(selection->filter) ||
	       filter_accepts_function(selection->filter,
				       function_dso(selection->profile, function),
				       function_name(selection->profile, function));
}

bool selection_has_entry(const struct selection *selection, const struct entry *entry)
{
	const struct stack stack = entry_stack(selection->profile, entry);
	return selection_has_event(selection, entry_context(selection->profile, entry)->event) &&
	       (!selection->has_thread ||
		entry_context(selection->profile, entry)->tid == selection->tid) &&
	       selection_has_function(selection, stack.leaf[stack.own - 1]);
}

struct profile_event selection_event(const struct selection *selection, char **name)
{
	const struct profile *profile = selection->profile;
	struct profile_event sum = profile->events.at[selection->event];
	bool is_joined = false;
	for (uint32_t i = 0; selection->joins_core_types && i < profile->events.len; i++) {
		if (i == selection->event || !selection_has_event(selection, i))
			continue;
		sum.lost += profile->events.at[i].lost;
		sum.all_samples += profile->events.at[i].all_samples;
		sum.all_period += profile->events.at[i].all_period;
		is_joined = true;
	}
	*name = (is_joined ? event_name_without_core_type
			   : must_strdup)(profile_string(profile, sum.name));
	return sum;
}
