#include "events/capture.h"

#include <time.h>

#include "base/file.h"

#include "events/rings.h"
#include "events/tracefs.h"
#include "perfdata/record.h"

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
	VEC(struct switch_state) switches; /* by event */
	/* A thread that starts while we attach can both inherit an event and be given it. */
	struct idmap source_by_thread;
};

void capture_destroy(struct capture *capture)
{
	counters_cleanup(&capture->counters);
	rings_cleanup(&capture->rings);
	vec_free(&capture->switches);
	idmap_cleanup(&capture->source_by_thread);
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

/* Any thread of a process can map code, on any CPU, whichever of them are sampled. */
static struct error *open_tracker(struct capture *capture, event_spec_vec *specs,
				  enum following following)
{
	const struct target *sampled = capture->target;
	struct target whole = { .all_cpus = target_is_whole_cpus(sampled),
				.command_pid = sampled->command_pid };
	AUTO(vec) int_vec pids = { 0 };
	target_processes(sampled, &pids);
	whole.pids = pids;
	vec_push(specs, { .name = must_strdup("dummy"),
			  .attr = idle_attr(),
			  .leader = specs->len,
			  .picks_levels = true });
	struct perf_event_attr *attr = &vec_last(specs)->attr;
	capture->tracker = (uint32_t)specs->len - 1;
	capture_prepare_attr(&whole, attr);
	attr->comm = attr->comm_exec = attr->task = true;
	attr->mmap = attr->mmap2 = attr->build_id = following != FOLLOW_TASKS;
	attr->mmap_data = following == FOLLOW_ALL_MAPPINGS;
	attr->disabled = true;
	attr->enable_on_exec = target_is_command(&whole);
	TRY(opener_negotiate(vec_last(specs), &whole, capture->access, &(bool){ false }));
	return opener_open(&(struct opening){ specs, capture->tracker, specs->len, &whole,
					      &capture->rings.cpus, capture->rings.by_cpu.at,
					      capture->access, &capture->counters });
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
			   struct recording *recording)
{
	const struct target *target = capture->target;
	capture->recording = recording;
	TRY(opener_open(&(struct opening){ specs, 0, specs->len, target,
					   target->cpus.len ? &target->cpus : &capture->rings.cpus,
					   capture->rings.by_cpu.at, capture->access,
					   &capture->counters }));
	TRY(open_tracker(capture, specs, following));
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

void capture_add_poll_fds(const struct capture *capture, pollfd_vec *fds)
{
	vec_each(ring, &capture->rings.by_cpu)
		if (*ring)
			vec_push(fds, { .fd = ring_fd(*ring), .events = POLLIN });
}

static bool is_duplicate(struct capture *capture, const struct record *record,
			 const struct origin *origin)
{
	enum { MOST_REMEMBERED = 1 << 20 };
	const struct event *event = recording_event_by_id(capture->recording, origin->id);
	if (!event || record->type == PERF_RECORD_LOST)
		return false;
	const uint64_t thread = pair_of((uint32_t)origin->pid, (uint32_t)origin->tid);
	if (capture->source_by_thread.count > MOST_REMEMBERED)
		idmap_cleanup(&capture->source_by_thread);
	/* The number may be used again, by a thread that inherits from someone else. */
	for (size_t i = 0; record->type == PERF_RECORD_EXIT && i < capture->recording->events.len;
	     i++)
		vec_each(cpu, &capture->rings.cpus)
			idmap_remove(&capture->source_by_thread, thread,
				     pair_of((uint32_t)i, (uint32_t)*cpu));
	if (record->type == PERF_RECORD_EXIT)
		return false;
	return idmap_intern(&capture->source_by_thread, thread,
			    pair_of(event->index, (uint32_t)origin->cpu),
			    (uint32_t)origin->id) != (uint32_t)origin->id;
}

static void move_record(struct capture *capture, const uint8_t *bytes, const struct record *record,
			byte_buf *out)
{
	const bool may_repeat = target_is_attached(capture->target);
	const struct event *event = record->type == PERF_RECORD_SAMPLE
					    ? record_event(capture->recording, record)
					    : NULL;
	struct sample sample;
	if (event && was_switched_off(capture, event, record))
		return;
	if (event && (may_repeat || event_has(event, PERF_SAMPLE_STACK_USER))) {
		if (!error_discard(sample_decode(event, record, &sample)) &&
		    !(may_repeat && is_duplicate(capture, record, &sample.origin)))
			sample_encode(out, &event->attr, &sample);
		return;
	}
	const struct origin origin =
		may_repeat ? record_origin(capture->recording, record) : (struct origin){ 0 };
	if (!may_repeat || !is_duplicate(capture, record, &origin))
		buf_add(out, bytes, (size_t)(record->body.end - bytes));
}

bool capture_drain(struct capture *capture, byte_buf *out)
{
	bool mapped_code = false;
	vec_each(ring, &capture->rings.by_cpu) {
		if (!*ring || !ring_begin(*ring))
			continue;
		for (const uint8_t *bytes; (bytes = ring_next(*ring));) {
			const struct record record = record_at(bytes, false);
			mapped_code |= record.type == PERF_RECORD_MMAP2;
			move_record(capture, bytes, &record, out);
		}
	}
	round_encode(out);
	return mapped_code;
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
