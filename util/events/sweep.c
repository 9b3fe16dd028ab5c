#include "events/sweep.h"

/* A record in a ring, and how much room is needed to keep it. */
struct find {
	struct record record;
	struct sample sample;
	size_t size;
};

static bool was_switched_off(const struct sweeper *sweeper, const struct event *event,
			     const struct record *record)
{
	const struct time_off *off = &sweeper->times_off[event->leader];
	const uint64_t time = off->from_ns ? record_time(sweeper->recording, record) : 0;
	return time > off->from_ns && time < off->until_ns;
}

static bool find_next(const struct sweeper *sweeper, struct ring_reading *reading,
		      struct find *find)
{
	enum { STACK_TRAILER = 32 };
	const uint8_t *bytes = ring_next(reading, &find->size);
	if (!bytes)
		return false;
	find->record = record_at(bytes, false);
	find->record.body.end = bytes + find->size;
	find->sample.has_stack = false;
	const struct event *event = find->record.type == PERF_RECORD_SAMPLE
					    ? record_event(sweeper->recording, &find->record)
					    : NULL;
	if (!event)
		return true;
	if (was_switched_off(sweeper, event, &find->record) ||
	    (event_has(event, PERF_SAMPLE_STACK_USER) &&
	     error_discard(sample_decode(event, &find->record, &find->sample))))
		find->size = 0;
	else if (find->sample.has_stack)
		find->size = (size_t)(find->sample.stack.end - bytes) + STACK_TRAILER;
	return true;
}

/* Shortens the reading to what fits in `limit`, and returns how much room that needs. */
static size_t measure(const struct sweeper *sweeper, struct ring_reading *reading, size_t limit)
{
	size_t size = 0;
	for (struct find find;
	     size + 2 * (size_t)LARGEST_RECORD < limit && find_next(sweeper, reading, &find);)
		size += find.size;
	reading->end = reading->at;
	reading->at = reading->start;
	return size;
}

/* Returns whether code was mapped. */
static bool copy_records(const struct sweeper *sweeper, struct ring_reading *reading, byte_buf *out)
{
	bool has_new_code = false;
	uint64_t copied = reading->at;
	for (struct find find;
	     find_next(sweeper, reading, &find) && find.size <= out->cap - out->len;
	     copied = reading->at) {
		has_new_code |= find.record.type == PERF_RECORD_MMAP2;
		if (find.size && find.sample.has_stack)
			sample_encode(out, &find.sample.event->attr, &find.sample);
		else
			buf_add(out, find.record.body.at - RECORD_HEADER_SIZE, find.size);
	}
	reading->at = copied;
	return has_new_code;
}

static bool empty_ring(const struct sweeper *sweeper, struct ring *ring, uint8_t *scratch,
		       struct backlog *backlog, struct sweep *sweep)
{
	struct ring_reading reading = { .joined = scratch };
	for (uint64_t goal = UINT64_MAX; ring_begin(ring, &reading) && reading.start < goal;) {
		goal = MIN(goal, reading.end);
		const size_t size = measure(sweeper, &reading, backlog_largest_parcel(backlog));
		struct parcel parcel;
		if (!backlog_reserve(backlog, size, &parcel))
			return false;
		sweep->has_new_code |= copy_records(sweeper, &reading, &parcel.records);
		if (!ring_claim(&reading))
			parcel.records.len = 0;
		sweep->bytes += parcel.records.len;
		backlog_deliver(backlog, &parcel);
	}
	return true;
}

struct sweep sweep_rings(const struct sweeper *sweeper, size_t first_cpu, uint8_t *scratch,
			 struct backlog *backlog)
{
	const struct rings *rings = sweeper->rings;
	/* Half a sweep ends no round, so the reader could only pile it up. */
	if (!backlog_has_room(backlog, rings_total_size(rings)))
		return (struct sweep){ 0 };
	const uint64_t began = backlog_begin_sweep(backlog);
	struct sweep sweep = { .is_whole = true };
	for (size_t i = 0; i < rings->by_cpu.len; i++) {
		struct ring *ring = rings->by_cpu.at[(first_cpu + i) % rings->by_cpu.len];
		sweep.is_whole &= !ring || empty_ring(sweeper, ring, scratch, backlog, &sweep);
	}
	if (sweep.is_whole)
		backlog_end_sweep(backlog, began);
	return sweep;
}

uint64_t sweep_deadline_ns(const struct sweeper *sweeper)
{
	enum { SAMPLE_WITHOUT_STACK = 2 * KIB };
	uint64_t bytes_per_second = 50 * MIB; /* from a thread that does nothing but map memory */
	/* The last event only tracks. */
	for (size_t i = 0; i + 1 < sweeper->recording->events.len; i++) {
		const struct event *event = sweeper->recording->events.at[i];
		if (!event_counts_time(event) || !event->attr.freq)
			return 0;
		bytes_per_second += event->attr.sample_freq *
				    (SAMPLE_WITHOUT_STACK + event->attr.sample_stack_user);
	}
	return sweeper->rings->size * NS_PER_SEC / bytes_per_second;
}
