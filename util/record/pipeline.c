#include "record/pipeline.h"

#include <fnmatch.h>

#include "events/synthesize.h"
#include "perfdata/writer.h"
#include "profile/quality.h"
#include "record/hits.h"
#include "record/keeper.h"
#include "unwind/unwinder.h"

/* A killed recorder loses at most this much. */
#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)

struct pipeline {
	struct record_handler handler;
	const struct record_options *options;
	const struct recording *captured;
	struct recording stored;
	struct writer *writer;
	struct machine machine;
	struct resolver *resolver;
	struct keeper *keeper;
	struct unwinder *unwinder;
	struct hits hits;
	u64_vec chain;
	byte_buf wait_chain;
	struct idmap reread_processes;
	uint64_t samples, lost_in_ring, throttles, cut_stacks, last_time, flushed_at_ns;
};

/* Every record that is not a sample is stored as the first event's. */
static const struct perf_event_attr *sideband_attr(const struct pipeline *pipeline)
{
	return &pipeline->stored.events.at[0]->attr;
}

/*
 * The kernel has an id for each thread and CPU, which can be more than a pipe's header holds. So
 * the first stands for them all, unless samples carry the running totals of each.
 */
static bool keeps_every_id(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_READ);
}

static uint64_t stored_id(const struct pipeline *pipeline, uint64_t id)
{
	const struct event *event = recording_event_by_id(pipeline->captured, id);
	if (!event || event->index >= pipeline->stored.events.len)
		return 0;
	return keeps_every_id(event) ? id : event->ids.at[0];
}

static struct origin stored_origin(const struct pipeline *pipeline, const struct record *record)
{
	struct origin origin = record_origin(pipeline->captured, record);
	origin.id = stored_id(pipeline, origin.id);
	return origin;
}

static struct error *on_mapping(struct pipeline *pipeline, const struct record *record)
{
	const struct origin origin = stored_origin(pipeline, record);
	struct mmap_record mmap;
	TRY(mmap_decode(record, &mmap));
	keeper_map(pipeline->keeper, &mmap, origin.time);
	mmap_encode(writer_records(pipeline->writer), sideband_attr(pipeline), &origin, &mmap);
	return NULL;
}

static struct error *on_other(struct pipeline *pipeline, const struct record *record)
{
	const struct origin origin = stored_origin(pipeline, record);
	const size_t trailer = 8 * (size_t)pipeline->captured->events.at[0]->places.trailer_words;
	byte_buf *out = writer_records(pipeline->writer);
	if (record->type == PERF_RECORD_LOST) {
		pipeline->lost_in_ring += lost_decode(record);
		idmap_cleanup(&pipeline->reread_processes);
	}
	pipeline->throttles += record->type == PERF_RECORD_THROTTLE;
	const size_t start = record_begin(out, record->type, record->misc);
	buf_add(out, record->body.at,
		cursor_left(&record->body) - MIN(trailer, cursor_left(&record->body)));
	record_end_with_origin(out, start, sideband_attr(pipeline), &origin);
	return machine_apply(&pipeline->machine, record);
}

static struct error *on_sideband(struct pipeline *pipeline, const struct record *record)
{
	return record->type == PERF_RECORD_MMAP2 ? on_mapping(pipeline, record)
						 : on_other(pipeline, record);
}

/* The records that a full ring dropped may have told of this process's code. */
static struct error *reread_process(struct pipeline *pipeline, const struct origin *origin)
{
	AUTO(vec) byte_buf records = { 0 };
	synthesize_process(&(struct synthesis){ &records,
						&(*vec_last(&pipeline->captured->events))->attr,
						*origin },
			   origin->pid);
	for (const uint8_t *at = (const uint8_t *)records.at;
	     records.len && at < (const uint8_t *)records.at + records.len;) {
		const struct record record = record_at(at, false);
		TRY(on_sideband(pipeline, &record));
		at = record.body.end;
	}
	return NULL;
}

static const struct process *process_of(struct pipeline *pipeline, const struct origin *origin)
{
	return machine_process(&pipeline->machine,
			       machine_thread(&pipeline->machine, origin->pid, origin->tid));
}

static void keep_chain(struct pipeline *pipeline, const struct space *space, struct cursor chain)
{
	bool in_kernel = false, is_return = false;
	while (cursor_left(&chain)) {
		const uint64_t entry = cursor_u64(&chain);
		if (entry >= PERF_CONTEXT_MAX)
			in_kernel = entry == PERF_CONTEXT_KERNEL;
		else
			keeper_hit(pipeline->keeper, space, in_kernel, entry - is_return);
		is_return = entry < PERF_CONTEXT_MAX;
	}
}

/* The kernel keeps only the start of a long name. */
static bool is_wanted_thread(struct pipeline *pipeline, const struct origin *origin)
{
	enum { LONGEST_COMM = 15 };
	if (!pipeline->options->thread_names.len)
		return true;
	const char *comm =
		machine_string(&pipeline->machine,
			       machine_thread(&pipeline->machine, origin->pid, origin->tid)->comm);
	vec_each(name, &pipeline->options->thread_names)
		if (strncmp(*name, comm, LONGEST_COMM) == 0 || fnmatch(*name, comm, 0) == 0)
			return true;
	return false;
}

/* Every wait ends in the scheduler, so it is put down to the function that asked to wait. */
static void leave_out_scheduler(struct pipeline *pipeline, struct sample *sample)
{
	struct cursor rest = sample->chain;
	if (cursor_u64(&rest) != PERF_CONTEXT_KERNEL || cursor_u64(&rest) >= PERF_CONTEXT_MAX)
		return;
	while (keeper_is_in_scheduler(pipeline->keeper, sample->ip)) {
		struct cursor after = rest;
		const uint64_t caller = cursor_u64(&after);
		if (!caller || caller >= PERF_CONTEXT_MAX)
			break;
		sample->ip = caller - 1;
		rest = after;
	}
	pipeline->wait_chain.len = 0;
	buf_u64(&pipeline->wait_chain, PERF_CONTEXT_KERNEL);
	buf_u64(&pipeline->wait_chain, sample->ip);
	buf_add(&pipeline->wait_chain, rest.at, cursor_left(&rest));
	sample->chain = cursor_over(pipeline->wait_chain.at, pipeline->wait_chain.len, false);
}

static struct error *on_sample(struct pipeline *pipeline, const struct record *record)
{
	const struct event *event = record_event(pipeline->captured, record);
	struct sample sample;
	if (!event || event->index >= pipeline->stored.events.len)
		return NULL;
	TRY(sample_decode(event, record, &sample));
	if (!is_wanted_thread(pipeline, &sample.origin))
		return NULL;
	const bool in_kernel = misc_cpu_mode(sample.misc) == PERF_RECORD_MISC_KERNEL;
	if (pipeline->lost_in_ring && !in_kernel &&
	    !space_find(process_of(pipeline, &sample.origin)->space, sample.ip) &&
	    idmap_add(&pipeline->reread_processes, (uint32_t)sample.origin.pid, 0))
		TRY(reread_process(pipeline, &sample.origin));

	const struct process *process = process_of(pipeline, &sample.origin);
	if (event_marks_waits(event))
		leave_out_scheduler(pipeline, &sample);
	struct cursor chain = sample.chain;
	/* Raw stacks are unwound too, to learn which binaries a report will need. */
	if (event_needs_unwinding(event)) {
		pipeline->chain.len = 0;
		unwind_sample(pipeline->unwinder, 0, &sample, process->space,
			      process->exec_stage != EXEC_DONE, &pipeline->chain);
		pipeline->cut_stacks +=
			pipeline->chain.len && *vec_last(&pipeline->chain) == PERF_CONTEXT_USER;
		chain = cursor_over(pipeline->chain.at, 8 * pipeline->chain.len, false);
	}
	if (pipeline->options->stacks.mode == STACKS_UNWIND)
		sample.chain = chain;
	keep_chain(pipeline, process->space, chain);
	const struct kept_place leaf =
		keeper_hit(pipeline->keeper, process->space, in_kernel, sample.ip);
	hits_add(&pipeline->hits,
		 (struct hit){ event->index, leaf.binary, leaf.place, sample.period });
	sample.origin.id = stored_id(pipeline, sample.origin.id);
	sample_encode(writer_records(pipeline->writer),
		      &pipeline->stored.events.at[event->index]->attr, &sample);
	struct time_range *sampled = &pipeline->stored.sampled;
	sampled->start =
		pipeline->samples++ ? MIN(sampled->start, sample.origin.time) : sample.origin.time;
	sampled->end = MAX(sampled->end, sample.origin.time);
	return NULL;
}

static struct error *on_record(struct record_handler *handler, const struct record *record)
{
	struct pipeline *pipeline = container_of(handler, struct pipeline, handler);
	pipeline->last_time = MAX(pipeline->last_time, record->time);
	return record->type == PERF_RECORD_SAMPLE ? on_sample(pipeline, record)
						  : on_sideband(pipeline, record);
}

static struct error *on_pause(struct record_handler *handler)
{
	struct pipeline *pipeline = container_of(handler, struct pipeline, handler);
	byte_buf *records = writer_records(pipeline->writer);
	const uint64_t now = monotonic_ns();
	if (!records->len ||
	    (records->len < MIB && now - pipeline->flushed_at_ns < FLUSH_INTERVAL_NS))
		return NULL;
	pipeline->flushed_at_ns = now;
	/* The records are in order already, so two rounds tell a reader that it need not wait for
	 * more. */
	round_encode(records);
	round_encode(records);
	return writer_flush(pipeline->writer);
}

static void add_stored_event(struct pipeline *pipeline, const struct event *captured, bool is_alone)
{
	struct perf_event_attr attr = captured->attr;
	if (is_alone)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_IDENTIFIER;
	if (pipeline->options->stacks.mode == STACKS_UNWIND) {
		attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		attr.sample_regs_user = attr.sample_stack_user = attr.exclude_callchain_user = 0;
	}
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = captured->index == 0;
	attr.mmap_data = attr.build_id = false;
	struct event *event = recording_add_event(&pipeline->stored, &attr);
	event_rename(event, captured->name);
	event->leader = captured->leader;
	vec_each(id, &captured->ids)
		if (id == captured->ids.at || keeps_every_id(captured))
			recording_add_id(&pipeline->stored, event, *id);
}

static void describe_stored(struct pipeline *pipeline)
{
	const struct recording *captured = pipeline->captured;
	struct recording *stored = &pipeline->stored;
	const size_t sampled_events = captured->events.len - 1;
	for (size_t i = 0; i < sampled_events; i++)
		add_stored_event(pipeline, captured->events.at[i], sampled_events == 1);
	recording_describe_host(stored);
	stored->ended_by_ns = UINT64_MAX;
	stored->compression_level = pipeline->options->compression_level;
	buf_add(&stored->tracing_data, captured->tracing_data.at, captured->tracing_data.len);
	for (char *const *word = pipeline->options->command_line; word && *word; word++)
		vec_push(&stored->command_line, must_strdup(*word));
}

struct error *pipeline_create(const struct record_options *options,
			      const struct recording *captured, const struct output_file *file,
			      int command_pid, struct pipeline **result)
{
	AUTO(pipeline) struct pipeline *pipeline = NEW(struct pipeline);
	pipeline->handler = (struct record_handler){ on_record, on_pause };
	pipeline->options = options;
	pipeline->captured = captured;
	describe_stored(pipeline);
	machine_init(&pipeline->machine);
	TRY(writer_start(file->fd, file->container, &pipeline->stored, &pipeline->writer));
	pipeline->resolver =
		resolver_create(&pipeline->stored, &pipeline->machine, &options->symbols);
	pipeline->keeper = keeper_create(options, &pipeline->stored, &pipeline->machine,
					 pipeline->resolver, pipeline->writer);
	pipeline->unwinder = unwinder_create(&pipeline->stored, &pipeline->machine,
					     keeper_code_source(pipeline->keeper), 1);
	if (options->stacks.mode == STACKS_UNWIND && event_needs_unwinding(captured->events.at[0]))
		writer_add_extra(pipeline->writer, EXTRA_UNWOUND, "1\n");
	AUTO(heap) char *pid = must_asprintf("%d\n", command_pid);
	if (command_pid)
		writer_add_extra(pipeline->writer, EXTRA_WORKLOAD, pid);
	*result = TAKE(pipeline);
	return NULL;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	unwinder_cleanup(&pipeline->unwinder);
	keeper_cleanup(&pipeline->keeper);
	resolver_cleanup(&pipeline->resolver);
	writer_cleanup(&pipeline->writer);
	machine_cleanup(&pipeline->machine);
	recording_cleanup(&pipeline->stored);
	hits_cleanup(&pipeline->hits);
	vec_free(&pipeline->chain);
	vec_free(&pipeline->wait_chain);
	idmap_cleanup(&pipeline->reread_processes);
	free(pipeline);
}

struct record_handler *pipeline_handler(struct pipeline *pipeline)
{
	return &pipeline->handler;
}

/* A ring reports a loss only with its next record, and there may have been none. */
static uint64_t store_losses(struct pipeline *pipeline, const struct capture *capture)
{
	uint64_t total = 0;
	vec_each(each, &pipeline->stored.events) {
		const struct event *event = *each;
		uint64_t lost;
		if (!capture_lost(capture, event->index, &lost))
			return pipeline->lost_in_ring;
		if (lost)
			lost_samples_encode(writer_records(pipeline->writer), &event->attr,
					    &(struct origin){ .time = pipeline->last_time,
							      .id = event->ids.at[0] },
					    lost);
		total += lost;
	}
	return total;
}

struct error *pipeline_finish(struct pipeline *pipeline, const struct capture *capture,
			      struct record_summary *summary)
{
	const double worth_a_note = 1;
	summary->samples = pipeline->samples;
	summary->lost = store_losses(pipeline, capture);
	TRY(writer_finish(pipeline->writer));
	summary->bytes = writer_size(pipeline->writer);
	keeper_finish(pipeline->keeper, &summary->notes);
	if (pipeline->options->wants_summary)
		hits_summarize(&pipeline->hits, &pipeline->stored, &pipeline->machine,
			       pipeline->resolver, summary);
	note_lost_samples(&summary->notes, summary->lost, summary->samples,
			  pipeline->lost_in_ring > 0);
	note_throttling(&summary->notes, pipeline->throttles);
	if (percent_of(pipeline->cut_stacks, pipeline->samples) >= worth_a_note &&
	    pipeline->cut_stacks >= 5)
		note_add(&summary->notes, "truncated-stacks",
			 "%.1f%% of the stacks are cut short; the report says where and why",
			 percent_of(pipeline->cut_stacks, pipeline->samples));
	return NULL;
}
