#include "events/repeats.h"

static void forget_thread(struct repeats *repeats, uint64_t thread)
{
	for (size_t i = 0; i < repeats->recording->events.len; i++)
		vec_each(cpu, repeats->cpus)
			idmap_remove(&repeats->source_by_thread, thread,
				     pair_of((uint32_t)i, (uint32_t)*cpu));
}

static struct origin origin_of(const struct recording *recording, const struct record *record)
{
	if (record->type != PERF_RECORD_SAMPLE)
		return record_origin(recording, record);
	const struct event *event = record_event(recording, record);
	struct sample sample;
	return !event || error_discard(sample_decode(event, record, &sample)) ? (struct origin){ 0 }
									      : sample.origin;
}

bool repeats_include(struct repeats *repeats, const struct record *record)
{
	enum { MOST_REMEMBERED = 1 << 20 };
	const struct origin origin = origin_of(repeats->recording, record);
	const struct event *event = recording_event_by_id(repeats->recording, origin.id);
	if (!event || record->type == PERF_RECORD_LOST)
		return false;
	const uint64_t thread = pair_of((uint32_t)origin.pid, (uint32_t)origin.tid);
	if (repeats->source_by_thread.count > MOST_REMEMBERED)
		idmap_cleanup(&repeats->source_by_thread);
	/* The number may be used again, by a thread that inherits from someone else. */
	if (record->type == PERF_RECORD_EXIT) {
		forget_thread(repeats, thread);
		return false;
	}
	return idmap_intern(&repeats->source_by_thread, thread,
			    pair_of(event->index, (uint32_t)origin.cpu),
			    (uint32_t)origin.id) != (uint32_t)origin.id;
}

void repeats_cleanup(struct repeats *repeats)
{
	idmap_cleanup(&repeats->source_by_thread);
}
