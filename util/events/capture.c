#include "events/capture.h"

#include <time.h>

#include "base/file.h"
#include "events/repeats.h"
#include "events/tracefs.h"

/*
 * A process that forks while an event is being switched can miss the change, and pass that on.
 * So each switch is made once more a little later, and samples from while it was off are dropped.
 */
struct switch_state {
	bool is_on;
	uint64_t repeat_at_ns;
};

struct capture {
	const struct target *target;
	const struct access *access;
	const struct recording *recording;
	struct rings rings;
	struct counters counters;
	uint32_t tracker;
	bool first_tracks; /* then the tracker is never opened */
	/* By event. */
	VEC(struct switch_state) switches;
	VEC(struct time_off) times_off;
	struct repeats repeats;
};

void capture_destroy(struct capture *capture)
{
	counters_cleanup(&capture->counters);
	rings_cleanup(&capture->rings);
	vec_free(&capture->switches);
	vec_free(&capture->times_off);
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
	vec_cover(&capture->times_off, specs->len);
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
	capture->times_off.at[0].from_ns = monotonic_ns();
	capture->times_off.at[0].until_ns = UINT64_MAX;
	switch_event(capture, 0, true);
}

bool capture_switch(struct capture *capture, const char *name, bool on)
{
	const uint64_t now = monotonic_ns();
	bool found = false;
	for (uint32_t i = 0; i < capture->tracker; i++) {
		const struct event *event = capture->recording->events.at[i];
		struct switch_state *state = &capture->switches.at[i];
		struct time_off *off = &capture->times_off.at[i];
		if (name ? !streq(name, event->name) : event->leader != i)
			continue;
		if (!on && off->until_ns != UINT64_MAX)
			off->from_ns = now;
		off->until_ns = on ? MIN(off->until_ns, now) : UINT64_MAX;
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

struct sweeper capture_sweeper(const struct capture *capture)
{
	return (struct sweeper){ &capture->rings, capture->recording, capture->times_off.at };
}

bool capture_is_repeat(struct capture *capture, const struct record *record)
{
	return target_is_attached(capture->target) && repeats_include(&capture->repeats, record);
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
