/* A session's one pass over its records: batches of samples are unwound, placed and handed on. */
#include "profile/quality.h"
#include "profile/session.h"
#include "profile/waits.h"
#include "unwind/unwinder.h"

/* A sample that waits for the rest of its batch. */
struct pending {
	struct sample sample;
	uint32_t comm;
	struct space *user, *kernel;
	bool needs_unwinding, may_be_in_exec;
	size_t worker, chain_start, chain_end;
};

/* Kept apart, so that workers do not share a cache line. */
struct worker_chains {
	u64_vec entries;
	char padding[104];
};

struct pass {
	struct record_handler records;
	struct loop unwinding;
	struct session *session;
	struct sample_handler *handler;
	struct unwinder *unwinder;
	VEC(struct pending) batch;
	struct worker_chains *chains;
	byte_buf joined_chain;
	struct idmap counter_by_id;
	u64_vec last_counts;
	size_t to_unwind;
	uint32_t jit_binary;
	const struct jit_table *jit;
	uint64_t strays, throttles;
	struct waits waits;
	bool has_waits;
};

enum { SAMPLES_PER_JOB = 16 };

static struct event_totals *totals_of(struct session *session, const struct event *event)
{
	vec_cover(&session->totals, event->index);
	return &session->totals.at[event->index];
}

static bool is_marked(const struct pass *pass, const struct sample *sample)
{
	return pass->session->recording->extras[EXTRA_UNWOUND].len &&
	       event_has(sample->event, PERF_SAMPLE_CALLCHAIN);
}

/* simpleperf unwinds as it records, and leaves the emptied fields in place. */
static bool needs_unwinding(const struct pass *pass, const struct sample *sample)
{
	if (!event_needs_unwinding(sample->event) ||
	    !session_wants_callers(pass->session, sample->event))
		return false;
	for (struct cursor in = sample->chain; !sample->has_stack && cursor_left(&in);)
		if (cursor_u64(&in) == PERF_CONTEXT_USER)
			return false;
	return true;
}

/* Each frame tells where the next is, so a walk over bytes that nobody has touched would wait at
 * every step. */
static void prefetch_stack(const struct sample *sample)
{
	prefetch(sample->registers.at + 64);
	for (size_t offset = 0; offset < MIN(cursor_left(&sample->stack), 2 * KIB); offset += 64)
		prefetch(sample->stack.at + offset);
}

static void unwind_some(struct loop *loop, size_t job, size_t worker)
{
	struct pass *pass = container_of(loop, struct pass, unwinding);
	u64_vec *entries = &pass->chains[worker].entries;
	const size_t end = MIN(pass->batch.len, (job + 1) * SAMPLES_PER_JOB);
	for (size_t i = job * SAMPLES_PER_JOB; i < end; i++) {
		struct pending *pending = &pass->batch.at[i];
		if (!pending->needs_unwinding)
			continue;
		if (i + 1 < end)
			prefetch_stack(&pending[1].sample);
		pending->worker = worker;
		pending->chain_start = entries->len;
		unwind_sample(pass->unwinder, worker, &pending->sample, pending->user,
			      pending->may_be_in_exec, entries);
		pending->chain_end = entries->len;
	}
}

static void drop_batch(struct pass *pass)
{
	vec_each(pending, &pass->batch) {
		space_release(pending->user);
		space_release(pending->kernel);
	}
	for (size_t i = 0; pass->to_unwind && i < team_size(pass->session->team); i++)
		pass->chains[i].entries.len = 0;
	pass->batch.len = pass->to_unwind = 0;
}

static uint64_t jit_epoch(struct pass *pass, const struct pending *pending)
{
	const uint32_t binary = pending->user ? pending->user->generated : 0;
	if (!binary)
		return 0;
	if (binary != pass->jit_binary)
		pass->jit = resolver_jit(pass->session->resolver,
					 pass->session->machine.binaries.at[binary], true);
	pass->jit_binary = binary;
	return jit_table_epoch(pass->jit, pending->sample.origin.time);
}

static void deliver(struct pass *pass, const struct pending *batch, size_t count)
{
	struct session *session = pass->session;
	struct stack_request requests[MOST_SAMPLES_AT_ONCE];
	struct placed_sample placed[MOST_SAMPLES_AT_ONCE];
	for (size_t i = 0; i < count; i++) {
		const struct pending *pending = &batch[i];
		struct stack_request *request = &requests[i];
		const size_t unwound =
			pending->needs_unwinding ? pending->chain_end - pending->chain_start : 0;
		request->spaces = (struct address_spaces){ pending->user, pending->kernel,
							   session->machine.kernel_binary,
							   jit_epoch(pass, pending) };
		request->chain =
			pending->needs_unwinding
				? cursor_over(unwound ? pass->chains[pending->worker].entries.at +
								pending->chain_start
						      : NULL,
					      8 * unwound, false)
				: pending->sample.chain;
		request->has_chain = pending->needs_unwinding ||
				     (session_wants_callers(session, pending->sample.event) &&
				      event_has(pending->sample.event, PERF_SAMPLE_CALLCHAIN));
		request->is_unwound = pending->needs_unwinding || is_marked(pass, &pending->sample);
		stacks_prepare(&session->stacks, &pending->sample, request);
	}
	size_t ready = 0;
	for (size_t i = 0; i < count; i++) {
		struct placed_sample *next = &placed[ready];
		next->sample = &batch[i].sample;
		next->comm = batch[i].comm;
		stacks_add(&session->stacks, &requests[i], &next->leaf, &next->callers);
		if (event_marks_waits(next->sample->event))
			waits_begin(&pass->waits, next);
		else
			ready++;
	}
	if (pass->handler)
		pass->handler->samples(pass->handler, placed, ready);
}

static void deliver_wait(struct pass *pass, const struct placed_sample *wait)
{
	if (!wait)
		return;
	totals_of(pass->session, wait->sample->event)->samples++;
	totals_of(pass->session, wait->sample->event)->period += wait->sample->period;
	if (pass->handler)
		pass->handler->samples(pass->handler, wait, 1);
}

static void finish_batch(struct pass *pass)
{
	if (pass->to_unwind)
		team_run(pass->session->team, &pass->unwinding,
			 (pass->batch.len + SAMPLES_PER_JOB - 1) / SAMPLES_PER_JOB);
	for (size_t i = 0; i < pass->batch.len; i += MOST_SAMPLES_AT_ONCE)
		deliver(pass, &pass->batch.at[i], MIN(pass->batch.len - i, MOST_SAMPLES_AT_ONCE));
	drop_batch(pass);
}

static void take_sample(struct pass *pass, const struct sample *sample)
{
	struct session *session = pass->session;
	struct machine *machine = &session->machine;
	const struct filter *filter = session->options->filter;
	session->sample_count++;
	session->sampled.start = MIN(session->sampled.start, sample->origin.time);
	session->sampled.end = MAX(session->sampled.end, sample->origin.time);
	if (filter && !filter_accepts_moment(filter, &sample->origin))
		return;
	struct event_totals *totals = totals_of(session, sample->event);
	if (event_marks_waits(sample->event)) {
		pass->has_waits = true;
	} else {
		totals->samples++;
		totals->period += sample->period;
	}
	const struct thread *thread =
		machine_thread(machine, sample->origin.pid, sample->origin.tid);
	if (filter &&
	    !filter_accepts_thread(filter, &sample->origin, machine_string(machine, thread->comm)))
		return;
	const struct process *process = machine_process(machine, thread);
	vec_reserve(&pass->batch, 1);
	struct pending *pending = &pass->batch.at[pass->batch.len++];
	pending->sample = *sample;
	pending->comm = thread->comm;
	pending->user = space_hold(process->space);
	pending->kernel = space_hold(machine->kernel);
	pending->may_be_in_exec = process->exec_stage != EXEC_DONE;
	pending->needs_unwinding = needs_unwinding(pass, sample);
	pass->to_unwind += pending->needs_unwinding;
	/* A batch is only worth growing for the sake of other threads. */
	if (!pass->to_unwind && pass->batch.len == MOST_SAMPLES_AT_ONCE)
		finish_batch(pass);
}

/* One sample can carry the running totals of a whole group. Each that has grown is a sample of its
 * event. */
static void take_counters(struct pass *pass, const struct sample *leader)
{
	const struct perf_event_attr *attr = &leader->event->attr;
	for (size_t i = 0; i < sample_counter_count(leader); i++) {
		const struct counter_value counter = sample_counter(leader, i);
		const uint32_t index = idmap_intern(
			&pass->counter_by_id, counter.id,
			attr->inherit ? (uint32_t)leader->origin.tid : 0, pass->last_counts.len);
		vec_cover(&pass->last_counts, index);
		uint64_t *last = &pass->last_counts.at[index];
		struct sample member = *leader;
		member.event = recording_event_by_id(pass->session->recording, counter.id);
		member.period = counter.value >= *last ? counter.value - *last : counter.value;
		*last = counter.value;
		if (member.event && member.period)
			take_sample(pass, &member);
	}
}

static struct error *join_deferred_chain(struct pass *pass, struct sample *sample)
{
	const size_t size = cursor_left(&sample->chain);
	struct cursor tail = cursor_slice(sample->chain, size - 16, 16), user;
	if (cursor_u64(&tail) != CONTEXT_USER_DEFERRED)
		return NULL;
	TRY(reader_deferred_chain(pass->session->reader, cursor_u64(&tail), &user));
	struct cursor kernel = cursor_slice(sample->chain, 0, size - 16);
	pass->joined_chain.len = 0;
	while (cursor_left(&kernel))
		buf_u64(&pass->joined_chain, cursor_u64(&kernel));
	buf_u64(&pass->joined_chain, PERF_CONTEXT_USER);
	while (cursor_left(&user))
		buf_u64(&pass->joined_chain, cursor_u64(&user));
	sample->chain = cursor_over(pass->joined_chain.at, pass->joined_chain.len, false);
	return NULL;
}

static struct error *on_sample(struct pass *pass, const struct record *record)
{
	const struct event *event = record_event(pass->session->recording, record);
	struct sample sample;
	if (!event) {
		pass->strays++;
		return NULL;
	}
	TRY(sample_decode(event, record, &sample));
	const uint8_t *stored_chain = sample.chain.at;
	if (cursor_left(&sample.chain) >= 16 && !pass->session->options->skips_callers)
		TRY(join_deferred_chain(pass, &sample));
	if (event_has(event, PERF_SAMPLE_READ) && event->attr.read_format & PERF_FORMAT_ID)
		take_counters(pass, &sample);
	else
		take_sample(pass, &sample);
	/* The next joined chain will take this one's place. */
	if (sample.chain.at != stored_chain)
		finish_batch(pass);
	return NULL;
}

static struct error *on_record(struct record_handler *handler, const struct record *record)
{
	struct pass *pass = container_of(handler, struct pass, records);
	struct session *session = pass->session;
	if (record->type == PERF_RECORD_SAMPLE)
		return on_sample(pass, record);
	if (pass->has_waits &&
	    (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE ||
	     record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)) {
		finish_batch(pass);
		deliver_wait(pass, waits_apply(&pass->waits, session->recording, record));
	}
	pass->throttles += record->type == PERF_RECORD_THROTTLE;
	const struct event *event =
		record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES
			? record_event(session->recording, record)
			: NULL;
	if (event && record->type == PERF_RECORD_LOST)
		totals_of(session, event)->lost_in_ring += lost_decode(record);
	else if (event)
		totals_of(session, event)->lost_samples += lost_decode(record);
	return machine_apply(&session->machine, record);
}

static struct error *on_pause(struct record_handler *handler)
{
	struct pass *pass = container_of(handler, struct pass, records);
	finish_batch(pass);
	return pass->handler && pass->handler->pause ? pass->handler->pause(pass->handler) : NULL;
}

static void add_notes(const struct pass *pass)
{
	struct session *session = pass->session;
	uint64_t lost = 0;
	bool overflowed = false;
	notes_copy(&session->notes, reader_notes(session->reader));
	vec_each(event, &session->recording->events)
		lost += session_lost(session, *event);
	vec_each(totals, &session->totals)
		overflowed |= totals->lost_in_ring > 0;
	note_lost_samples(&session->notes, lost, session->sample_count, overflowed);
	note_throttling(&session->notes, pass->throttles);
	if (pass->strays)
		note_add(&session->notes, "unknown-event",
			 "left out %s sample%s of events that the recording does not describe",
			 human_count(pass->strays).text, plural(pass->strays));
	if (!session->sample_count) {
		note_add(&session->notes, "no-samples", "%s has no samples",
			 reader_name(session->reader));
		note_hint(&session->notes, "the command may have been too short or mostly asleep; "
					   "record for longer, or more often with -F");
	}
}

struct error *session_run(struct session *session, struct sample_handler *handler)
{
	const size_t workers = team_size(session->team);
	AUTO(unwinder)
	struct unwinder *unwinder =
		unwinder_create(session->recording, &session->machine,
				finder_code_source(resolver_finder(session->resolver)), workers);
	AUTO(heap) struct worker_chains *chains = must_calloc(workers, sizeof(*chains));
	struct pass pass = { .records = { on_record, on_pause },
			     .unwinding = { unwind_some },
			     .session = session,
			     .handler = handler,
			     .unwinder = unwinder,
			     .chains = chains };
	struct error *error = reader_run(session->reader, &pass.records);
	pass.waits.now = MAX(pass.waits.now, session->sampled.end);
	vec_each(wait, &pass.waits.by_thread)
		deliver_wait(&pass, error ? NULL : waits_end(&pass.waits, wait));
	waits_cleanup(&pass.waits);
	if (!error)
		add_notes(&pass);
	stacks_seal(&session->stacks);
	drop_batch(&pass);
	for (size_t i = 0; i < workers; i++)
		vec_free(&chains[i].entries);
	vec_free(&pass.batch);
	vec_free(&pass.joined_chain);
	idmap_cleanup(&pass.counter_by_id);
	vec_free(&pass.last_counts);
	return error;
}
