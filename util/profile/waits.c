#include "profile/waits.h"

static struct wait *wait_of(struct waits *waits, int32_t tid)
{
	const uint32_t index =
		idmap_intern(&waits->index_by_tid, (uint32_t)tid, 0, waits->by_thread.len);
	vec_cover(&waits->by_thread, index);
	return &waits->by_thread.at[index];
}

void waits_begin(struct waits *waits, const struct placed_sample *placed)
{
	const struct sample *sample = placed->sample;
	struct wait *wait = wait_of(waits, sample->origin.tid);
	/* Idle CPUs and dead threads wait for nothing. An earlier wait whose end was lost is
	 * dropped. */
	if (sample->origin.tid > 0 && !wait->has_exited)
		*wait = (struct wait){
			{ .event = sample->event, .origin = sample->origin, .ip = sample->ip },
			*placed,
			false
		};
}

const struct placed_sample *waits_end(const struct waits *waits, struct wait *wait)
{
	if (!wait->sample.event || wait->sample.period || waits->now <= wait->sample.origin.time)
		return NULL;
	wait->sample.period = waits->now - wait->sample.origin.time;
	wait->placed.sample = &wait->sample;
	return &wait->placed;
}

const struct placed_sample *waits_apply(struct waits *waits, const struct recording *recording,
					const struct record *record)
{
	const struct origin origin = record_origin(recording, record);
	struct task_record task;
	waits->now = MAX(waits->now, origin.time);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		if (!error_discard(task_decode(record, &task)))
			*wait_of(waits, task.tid) =
				(struct wait){ .has_exited = record->type == PERF_RECORD_EXIT };
		return NULL;
	}
	return record->misc & PERF_RECORD_MISC_SWITCH_OUT
		       ? NULL
		       : waits_end(waits, wait_of(waits, origin.tid));
}

void waits_cleanup(struct waits *waits)
{
	vec_free(&waits->by_thread);
	idmap_cleanup(&waits->index_by_tid);
}
