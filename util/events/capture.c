#include "events/capture.h"

#include <time.h>

#include "base/file.h"

#include "events/repeats.h"
#include "events/rings.h"
#include "events/tracefs.h"

/*
 * A process that forks while an event is being switched can miss the change, and pass that on.
 * So each switch is made once more a little later, and samples from while it was off are dropped.
 */
struct switch_state {
	bool is_on;
	_Atomic uint64_t off_ns, on_ns;
	uint64_t repeat_at_ns;
};

struct capture {
	const struct target *target;
	const struct access *access;
	const struct recording *recording;
	struct rings rings;
	struct counters counters;
	uint32_t tracker;
	bool first_tracks;		   /* then the tracker is never opened */
	VEC(struct switch_state) switches; /* by event */
	struct repeats repeats;
};

void capture_destroy(struct capture *capture)
{
	counters_cleanup(&capture->counters);
	rings_cleanup(&capture->rings);
	vec_free(&capture->switches);
	repeats_cleanup(&capture->repeats);
	free(capture);
}

struct error *capture_create(const struct target *target, const struct access *access,
			     size_t wanted, struct capture **result)
{
	AUTO(capture) struct capture *capture = NEW(struct capture);
	*capture = (struct capture){ .target = target, .access = access };
	TRY(rings_open(&capture->rings, target, access, wanted));
	*result = TAKE(capture);
	return NULL;
}

size_t capture_ring_size(const struct capture *capture)
{
	return capture->rings.size;
}

size_t capture_total_size(const struct capture *capture)
{
	return capture->rings.size * capture->rings.cpus.len;
}

uint64_t capture_time_to_fill(const struct capture *capture)
{
	enum { SAMPLE_WITHOUT_STACK = 2 * KIB };
	uint64_t bytes_per_second = 50 * MIB; /* from a thread that does nothing but map memory */
	for (uint32_t i = 0; i < capture->tracker; i++) {
		const struct event *event = capture->recording->events.at[i];
		if (!event_counts_time(event) || !event->attr.freq)
			return 0;
		bytes_per_second += event->attr.sample_freq *
				    (SAMPLE_WITHOUT_STACK + event->attr.sample_stack_user);
	}
	return capture->rings.size * NS_PER_SEC / bytes_per_second;
}

size_t capture_thread_count(const struct capture *capture)
{
	return capture->recording->events.at[0]->ids.len / capture->rings.cpus.len;
}

void capture_prepare_attr(const struct target *target, struct perf_event_attr *attr)
{
	attr->sample_type |=
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	attr->inherit = !target->no_inherit && !target_is_whole_cpus(target) &&
			(target->pids.len || !target->tids.len);
	attr->exclude_callchain_kernel |= attr->exclude_kernel;
}

static void copy_following(struct perf_event_attr *to, const struct perf_event_attr *from)
{
	to->comm = from->comm;
	to->comm_exec = from->comm_exec;
	to->task = from->task;
	to->mmap = from->mmap;
	to->mmap2 = from->mmap2;
	to->mmap_data = from->mmap_data;
	to->build_id = from->build_id;
}

static struct error *add_tracker(struct capture *capture, event_spec_vec *specs,
				 enum following following, const struct target *whole)
{
	vec_push(specs, { .name = must_strdup("dummy"),
			  .attr = idle_attr(),
			  .leader = specs->len,
			  .picks_levels = true });
	struct perf_event_attr *attr = &vec_last(specs)->attr;
	capture->tracker = (uint32_t)specs->len - 1;
	capture_prepare_attr(whole, attr);
	attr->comm = attr->comm_exec = attr->task = true;
	attr->mmap = attr->mmap2 = attr->build_id = following != FOLLOW_TASKS;
	attr->mmap_data = following == FOLLOW_ALL_MAPPINGS;
	attr->disabled = true;
	attr->enable_on_exec = target_is_command(whole);
	return opener_negotiate(vec_last(specs), whole, capture->access, &(bool){ false });
}

/* Each event costs time for every thread and CPU, so one that is everywhere may as well track. */
static bool is_everywhere(const struct event_spec *spec, const struct target *target)
{
	return spec->attr.inherit && !spec->attr.pinned && !spec->cpus.len && !target->cpus.len &&
	       !target->tids.len;
}

static struct error *describe_events(const event_spec_vec *specs, struct recording *recording)
{
	AUTO(str_vec) str_vec tracepoints = { 0 };
	vec_each(spec, specs) {
		struct event *event = recording_add_event(recording, &spec->attr);
		event_rename(event, spec->name);
		event->leader = (uint32_t)spec->leader;
		if (spec->tracepoint && !str_vec_has(&tracepoints, spec->tracepoint))
			vec_push(&tracepoints, must_strdup(spec->tracepoint));
	}
	return tracepoints.len ? tracefs_describe(&tracepoints, &recording->tracing_data) : NULL;
}

struct switching {
	struct counter_visitor visitor;
	uint32_t event;
	bool on;
};

static void switch_one(struct counter_visitor *visitor, const struct opened_counter *opened)
{
	const struct switching *job = container_of(visitor, struct switching, visitor);
	if (opened->event == job->event)
		counter_switch(opened->counter, job->on);
}

static void switch_event(const struct capture *capture, uint32_t event, bool on)
{
	counters_visit(&capture->counters,
		       &(struct switching){ { switch_one }, event, on }.visitor);
}

struct error *capture_open(struct capture *capture, event_spec_vec *specs, enum following following,
			   bool stays_on, struct recording *recording)
{
	const struct target *target = capture->target;
	capture->recording = recording;
	capture->repeats = (struct repeats){ .recording = recording, .cpus = &capture->rings.cpus };
	/* Any thread of a process can map code, on any CPU, whichever of them are sampled. */
	AUTO(vec) int_vec pids = { 0 };
	target_processes(target, &pids);
	const struct target whole = { .pids = pids,
				      .all_cpus = target_is_whole_cpus(target),
				      .command_pid = target->command_pid };
	TRY(add_tracker(capture, specs, following, &whole));
	capture->first_tracks = stays_on && is_everywhere(&specs->at[0], target);
	if (capture->first_tracks)
		copy_following(&specs->at[0].attr, &vec_last(specs)->attr);
	TRY(opener_open(&(struct opening){ specs, 0, capture->tracker, target,
					   target->cpus.len ? &target->cpus : &capture->rings.cpus,
					   capture->rings.by_cpu.at, capture->access,
					   &capture->counters }));
	if (!capture->first_tracks)
		TRY(opener_open(&(struct opening){ specs, capture->tracker, specs->len, &whole,
						   &capture->rings.cpus, capture->rings.by_cpu.at,
						   capture->access, &capture->counters }));
	TRY(describe_events(specs, recording));
	vec_cover(&capture->switches, specs->len);
	vec_each(opened, &capture->counters.all)
		if (opened->id)
			recording_add_id(recording, recording->events.at[opened->event],
					 opened->id);
	if (!target_is_command(target))
		switch_event(capture, capture->tracker, true);
	return NULL;
}

void capture_follow(struct capture *capture)
{
	if (!capture->first_tracks || target_is_command(capture->target))
		return;
	capture->switches.at[0].off_ns = monotonic_ns();
	capture->switches.at[0].on_ns = UINT64_MAX;
	switch_event(capture, 0, true);
}

bool capture_switch(struct capture *capture, const char *name, bool on)
{
	const uint64_t now = monotonic_ns();
	bool found = false;
	for (uint32_t i = 0; i < capture->tracker; i++) {
		const struct event *event = capture->recording->events.at[i];
		struct switch_state *state = &capture->switches.at[i];
		if (name ? !streq(name, event->name) : event->leader != i)
			continue;
		if (!on && state->on_ns != UINT64_MAX)
			state->off_ns = now;
		state->on_ns = on ? MIN(state->on_ns, now) : UINT64_MAX;
		state->is_on = on;
		state->repeat_at_ns = now + 5 * NS_PER_MS;
		switch_event(capture, i, on);
		found = true;
	}
	return found;
}

void capture_repeat_switches(struct capture *capture)
{
	for (uint32_t i = 0; i < capture->tracker; i++) {
		struct switch_state *state = &capture->switches.at[i];
		if (state->repeat_at_ns && monotonic_ns() >= state->repeat_at_ns) {
			switch_event(capture, i, state->is_on);
			state->repeat_at_ns = 0;
		}
	}
}

static bool was_switched_off(const struct capture *capture, const struct event *event,
			     const struct record *record)
{
	const struct switch_state *state = &capture->switches.at[event->leader];
	const uint64_t time = state->off_ns ? record_time(capture->recording, record) : 0;
	return time > state->off_ns && time < state->on_ns;
}

void capture_add_ring_fds(const struct capture *capture, int_vec *fds)
{
	vec_each(ring, &capture->rings.by_cpu)
		if (*ring)
			vec_push(fds, ring_fd(*ring));
}

bool capture_is_repeat(struct capture *capture, const struct record *record)
{
	return target_is_attached(capture->target) && repeats_include(&capture->repeats, record);
}

/* A record in a ring, and how much of it is worth keeping. */
struct catch
{
	struct record record;
	struct sample sample;
	size_t size;
};

static bool catch_next(const struct capture *capture, struct ring_reading *reading,
		       struct catch *catch)
{
	enum { STACK_TRAILER = 32 };
	const uint8_t *bytes = ring_next(reading, &catch->size);
	if (!bytes)
		return false;
	catch->record = record_at(bytes, false);
	catch->record.body.end = bytes + catch->size;
	catch->sample.has_stack = false;
	const struct event *event = catch->record.type == PERF_RECORD_SAMPLE
					    ? record_event(capture->recording, &catch->record)
					    : NULL;
	if (!event)
		return true;
	if (was_switched_off(capture, event, &catch->record) ||
	    (event_has(event, PERF_SAMPLE_STACK_USER) &&
	     error_discard(sample_decode(event, &catch->record, &catch->sample))))
		catch->size = 0;
	else if (catch->sample.has_stack)
		catch->size = (size_t)(catch->sample.stack.end - bytes) + STACK_TRAILER;
	return true;
}

/* Shortens the reading to what fits in `limit`, and returns how much room that needs. */
static size_t measure(const struct capture *capture, struct ring_reading *reading, size_t limit)
{
	size_t size = 0;
	for (struct catch catch;
	     size + 2 * LARGEST_RECORD < limit && catch_next(capture, reading, &catch);)
		size += catch.size;
	reading->end = reading->at;
	reading->at = reading->start;
	return size;
}

/* Returns whether code was mapped. */
static bool copy_records(const struct capture *capture, struct ring_reading *reading, byte_buf *out)
{
	bool has_new_code = false;
	uint64_t copied = reading->at;
	for (struct catch catch;
	     catch_next(capture, reading, &catch) && catch.size <= out->cap - out->len;
	     copied = reading->at) {
		has_new_code |= catch.record.type == PERF_RECORD_MMAP2;
		if (catch.size && catch.sample.has_stack)
			sample_encode(out, &catch.sample.event->attr, &catch.sample);
		else
			buf_add(out, catch.record.body.at - RECORD_HEADER_SIZE, catch.size);
	}
	reading->at = copied;
	return has_new_code;
}

static bool empty_ring(const struct capture *capture, struct ring *ring, uint8_t *scratch,
		       struct backlog *backlog, struct sweep *sweep)
{
	struct ring_reading reading = { .joined = scratch };
	for (uint64_t goal = UINT64_MAX; ring_begin(ring, &reading) && reading.start < goal;) {
		struct parcel parcel;
		goal = MIN(goal, reading.end);
		if (!backlog_reserve(backlog,
				     measure(capture, &reading, backlog_largest_parcel(backlog)),
				     &parcel))
			return false;
		sweep->has_new_code |= copy_records(capture, &reading, &parcel.records);
		if (!ring_claim(&reading))
			parcel.records.len = 0;
		sweep->bytes += parcel.records.len;
		backlog_deliver(backlog, &parcel);
	}
	return true;
}

/* 0 when the descriptor is no ring's. */
static size_t cpu_of_fd(const struct capture *capture, int fd)
{
	vec_each(ring, &capture->rings.by_cpu)
		if (*ring && ring_fd(*ring) == fd)
			return (size_t)(ring - capture->rings.by_cpu.at);
	return 0;
}

bool capture_is_filling(const struct capture *capture, int ring_fd)
{
	return ring_unread_bytes(capture->rings.by_cpu.at[cpu_of_fd(capture, ring_fd)]) >=
	       capture->rings.size / 8;
}

struct sweep capture_sweep(const struct capture *capture, int first_fd,
			   uint8_t scratch[JOINED_SIZE], struct backlog *backlog)
{
	/* Half a sweep ends no round, so the reader could only pile it up. */
	if (!backlog_has_room(backlog, capture_total_size(capture)))
		return (struct sweep){ 0 };
	const size_t first = cpu_of_fd(capture, first_fd), count = capture->rings.by_cpu.len;
	const uint64_t began = backlog_begin_sweep(backlog);
	struct sweep sweep = { .is_whole = true };
	for (size_t i = 0; i < count; i++) {
		struct ring *ring = capture->rings.by_cpu.at[(first + i) % count];
		sweep.is_whole &= !ring || empty_ring(capture, ring, scratch, backlog, &sweep);
	}
	if (sweep.is_whole)
		backlog_end_sweep(backlog, began);
	return sweep;
}

struct losses {
	struct counter_visitor visitor;
	uint32_t event;
	uint64_t total;
};

static void add_losses(struct counter_visitor *visitor, const struct opened_counter *opened)
{
	struct losses *losses = container_of(visitor, struct losses, visitor);
	struct counter_reading reading;
	if (opened->event == losses->event && counter_read(opened->counter, &reading) == 0)
		losses->total += reading.lost;
}

bool capture_lost(const struct capture *capture, uint32_t event, uint64_t *lost)
{
	struct losses losses = { { add_losses }, event, 0 };
	if (!(capture->recording->events.at[event]->attr.read_format & PERF_FORMAT_LOST))
		return false;
	counters_visit(&capture->counters, &losses.visitor);
	*lost = losses.total;
	return true;
}
