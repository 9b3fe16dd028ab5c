#include "profile/threads.h"

void threads_build(struct threads *threads, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	AUTO(idmap) struct idmap by_id = { 0 };
	AUTO(vec) u64_vec context_weights = { 0 };
	vec_cover(&context_weights, profile->contexts.items.len);
	vec_each(entry, &profile->entries) {
		const struct context *context = entry_context(profile, entry);
		vec_push(&threads->by_entry, selection_has_entry(selection, entry)
						     ? idmap_intern(&by_id,
								    pair_of((uint32_t)context->pid,
									    (uint32_t)context->tid),
								    0, threads->all.len)
						     : NO_ID);
		const uint32_t index = *vec_last(&threads->by_entry);
		if (index == NO_ID)
			continue;
		if (index == threads->all.len)
			vec_push(&threads->all, { .pid = context->pid, .tid = context->tid });
		struct profile_thread *thread = &threads->all.at[index];
		thread->weight += entry_weight(profile, entry);
		context_weights.at[entry->context] += entry_weight(profile, entry);
		if (context_weights.at[entry->context] >= thread->comm_weight) {
			thread->comm_weight = context_weights.at[entry->context];
			thread->comm = profile_string(profile, context->comm);
		}
	}
	for (uint32_t i = 0; i < profile->timeline.len; i++) {
		const uint32_t index = threads->by_entry.at[profile->timeline.at[i].entry];
		if (index != NO_ID)
			vec_push(&threads->all.at[index].moments, i);
	}
}

void threads_cleanup(struct threads *threads)
{
	vec_each(thread, &threads->all)
		vec_free(&thread->moments);
	vec_free(&threads->all);
	vec_free(&threads->by_entry);
}
