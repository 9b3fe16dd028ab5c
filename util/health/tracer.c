#include "health/tracer.h"

#include <unistd.h>

#include "base/parallel.h"
#include "events/live.h"
#include "events/synthesize.h"
#include "health/feed.h"
#include "perfdata/writer.h"

/* Tracing a switch costs about a microsecond, so this rate costs one CPU a few percent. */
enum { MOST_BYTES_PER_SECOND = 6 << 20 };

struct tracer {
	struct record_handler handler;
	struct window_refiner refiner;
	const struct tracer_options *options;
	enum evidence_kind evidence;
	struct target target;
	struct access access;
	struct live *live;
	struct capture *capture;
	uint64_t measured_at_ns, bytes, resume_at_ns;
	bool was_shed, is_running;
	struct error *error;

	pthread_mutex_t lock; /* for what follows, which the handler works on */
	struct feed feed;
	struct writer *writer;
	struct sched_totals counted;
	uint64_t counted_lost, shed_at_ns, dark_until_ns;
};

static struct error *on_record(struct record_handler *handler, const struct record *record)
{
	struct tracer *tracer = container_of(handler, struct tracer, handler);
	HOLD(&tracer->lock);
	if (tracer->shed_at_ns && record->time > tracer->shed_at_ns) {
		sched_forget(&tracer->feed.sched);
		tracer->shed_at_ns = 0;
	}
	if (tracer->writer)
		buf_add(writer_records(tracer->writer), record->body.at - RECORD_HEADER_SIZE,
			RECORD_HEADER_SIZE + cursor_left(&record->body));
	return feed_record(&tracer->feed, record);
}

static struct error *on_pause(struct record_handler *handler)
{
	struct tracer *tracer = container_of(handler, struct tracer, handler);
	HOLD(&tracer->lock);
	if (!tracer->writer || writer_records(tracer->writer)->len < 64 * KIB)
		return NULL;
	round_encode(writer_records(tracer->writer));
	return writer_flush(tracer->writer);
}

static void refine(struct window_refiner *refiner, struct window *window,
		   const struct glance *glance, const cpu_set_t *cpus)
{
	struct tracer *tracer = container_of(refiner, struct tracer, refiner);
	struct sched *sched = &tracer->feed.sched;
	HOLD(&tracer->lock);
	const struct sched_totals *now = &sched->totals, *before = &tracer->counted;
	const bool is_covered =
		tracer->capture && tracer->counted_lost == tracer->feed.lost &&
		monotonic_ns() - (uint64_t)window->is.length > tracer->dark_until_ns;
	window->is.is_traced = is_covered && tracer->evidence == EVIDENCE_TRACEPOINTS;
	window->is.contended = (int64_t)(now->contended - before->contended);
	if (is_covered && tracer->evidence == EVIDENCE_SWITCHES && window->is.paused == 0)
		window->is.preempted =
			(int64_t)(now->demand - before->demand - (now->ran - before->ran));
	tracer->counted = *now;
	tracer->counted_lost = tracer->feed.lost;
	sched_set_usable(sched, cpus);
	struct sched_thread *held = sched_find(sched, glance->held_tid);
	if (held && glance->blocked)
		COPY_TEXT(held->blocked_in, glance->held_function);
	if (tracer->writer) {
		AUTO(vec) byte_buf line = { 0 };
		window_encode(window, &line);
		writer_add_extra(tracer->writer, EXTRA_HEALTH, buf_cstr(&line));
	}
}

static struct error *choose_events(const struct tracer *tracer, event_spec_vec *specs)
{
	if (tracer->evidence == EVIDENCE_SWITCHES) {
		TRY(event_specs_parse("dummy:u", PMU_FOLDER, specs));
		specs->at[0].attr.context_switch = specs->at[0].attr.enable_on_exec = true;
		return NULL;
	}
	if (in_pid_namespace())
		return error_hint(error_new("tracepoints give the host's pids, which mean nothing "
					    "in this container"),
				  "use --evidence switches or procfs");
	TRY(event_specs_parse("sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,sched:"
			      "sched_migrate_task",
			      PMU_FOLDER, specs));
	error_free(event_specs_parse("block:block_bio_queue", PMU_FOLDER, specs));
	if (access("/dev/kvm", F_OK) == 0)
		error_free(event_specs_parse("kvm:kvm_entry,kvm:kvm_exit", PMU_FOLDER, specs));
	return NULL;
}

static bool keeps_detail(const struct tracer *tracer)
{
	return tracer->options->recording_fd >= 0 || tracer->options->listener;
}

static struct error *open_events(struct tracer *tracer, enum evidence_kind evidence)
{
	AUTO(event_specs) event_spec_vec specs = { 0 };
	capture_cleanup(&tracer->capture);
	live_cleanup(&tracer->live);
	tracer->live = live_create();
	tracer->evidence = evidence;
	tracer->target = (struct target){ .all_cpus = evidence == EVIDENCE_TRACEPOINTS,
					  .command_pid = tracer->options->command_pid };
	if (evidence == EVIDENCE_PROCFS) {
		/* A recording needs an event, even if it only keeps the windows. */
		const struct perf_event_attr nothing = { .type = PERF_TYPE_SOFTWARE,
							 .size = sizeof(nothing),
							 .config = PERF_COUNT_SW_DUMMY };
		struct recording *recording = live_recording(tracer->live);
		recording_add_id(recording, recording_add_event(recording, &nothing), 1);
		return NULL;
	}
	TRY(choose_events(tracer, &specs));
	vec_each(spec, &specs) {
		capture_prepare_attr(&tracer->target, &spec->attr);
		spec->attr.sample_type |= PERF_SAMPLE_IP | (spec->tracepoint ? PERF_SAMPLE_RAW : 0);
		spec->attr.sample_period = 1;
		spec->attr.disabled = true;
		TRY(opener_negotiate(spec, &tracer->target, &tracer->access, &(bool){ false }));
	}
	TRY(capture_create(&tracer->target, &tracer->access,
			   keeps_detail(tracer) ? 8 * MIB : 512 * KIB, &tracer->capture));
	return capture_open(tracer->capture, &specs, FOLLOW_TASKS, false,
			    live_recording(tracer->live));
}

static struct error *start_recording(struct tracer *tracer)
{
	struct recording *recording = live_recording(tracer->live);
	AUTO(heap) char *pid = must_asprintf("%d\n", tracer->options->command_pid);
	recording_describe_host(recording);
	for (char *const *word = tracer->options->command_line; *word; word++)
		vec_push(&recording->command_line, must_strdup(*word));
	TRY(writer_start(tracer->options->recording_fd, tracer->options->container, recording,
			 &tracer->writer));
	writer_add_extra(tracer->writer, EXTRA_WORKLOAD, pid);
	if (tracer->evidence == EVIDENCE_TRACEPOINTS)
		synthesize_all_processes(
			&(struct synthesis){ writer_records(tracer->writer),
					     &(*vec_last(&recording->events))->attr,
					     { 0 } });
	return NULL;
}

struct error *tracer_open(const struct tracer_options *options, struct tracer **result)
{
	AUTO(tracer) struct tracer *tracer = NEW(struct tracer);
	*tracer = (struct tracer){ .handler = { on_record, on_pause },
				   .refiner = { refine },
				   .options = options };
	pthread_mutex_init(&tracer->lock, NULL);
	access_read(&tracer->access);
	if (options->evidence != EVIDENCE_AUTO)
		TRY(open_events(tracer, options->evidence));
	for (enum evidence_kind kind = EVIDENCE_TRACEPOINTS;
	     options->evidence == EVIDENCE_AUTO && error_discard(open_events(tracer, kind));)
		kind++;
	feed_init(&tracer->feed, live_recording(tracer->live));
	tracer->feed.subject.command_pid = options->command_pid;
	tracer->feed.sched.listener = options->listener;
	tracer->feed.sched.sees_all_cpus = tracer->evidence == EVIDENCE_TRACEPOINTS;
	vec_each(member, &options->limits->members)
		vec_push(&tracer->feed.subject.comms, must_strdup(*member));
	if (options->recording_fd >= 0)
		TRY(start_recording(tracer));
	if (tracer->capture) {
		TRY(live_start(tracer->live, tracer->capture, 15 * NS_PER_MS, &tracer->handler));
		live_begin_reading(tracer->live, NULL);
		tracer->is_running = true;
		if (tracer->evidence == EVIDENCE_TRACEPOINTS)
			capture_switch(tracer->capture, NULL, true);
	}
	tracer->measured_at_ns = monotonic_ns();
	*result = TAKE(tracer);
	return NULL;
}

void tracer_stop(struct tracer *tracer)
{
	if (!tracer->is_running)
		return;
	tracer->is_running = false;
	capture_switch(tracer->capture, NULL, false);
	tracer->error = live_finish(tracer->live);
}

void tracer_destroy(struct tracer *tracer)
{
	tracer_stop(tracer);
	error_free(tracer->error);
	writer_cleanup(&tracer->writer);
	feed_cleanup(&tracer->feed);
	capture_cleanup(&tracer->capture);
	live_cleanup(&tracer->live);
	free(tracer);
}

struct window_refiner *tracer_refiner(struct tracer *tracer)
{
	return &tracer->refiner;
}

static void set_dark(struct tracer *tracer, uint64_t now, bool is_dark)
{
	capture_switch(tracer->capture, NULL, !is_dark);
	HOLD(&tracer->lock);
	tracer->shed_at_ns = is_dark ? now : tracer->shed_at_ns;
	tracer->dark_until_ns = is_dark ? UINT64_MAX : now;
	tracer->resume_at_ns = is_dark ? now + 100 * NS_PER_MS : 0;
	tracer->was_shed = true;
}

void tracer_poll(struct tracer *tracer)
{
	const uint64_t now = monotonic_ns();
	if (!tracer->capture)
		return;
	tracer->bytes += live_take_volume(tracer->live);
	capture_repeat_switches(tracer->capture);
	if (tracer->resume_at_ns && now >= tracer->resume_at_ns)
		set_dark(tracer, now, false);
	const uint64_t span = 50 * NS_PER_MS, allowed = MOST_BYTES_PER_SECOND *
							MAX(now - tracer->measured_at_ns, span) /
							NS_PER_SEC;
	if (tracer->bytes > allowed && !tracer->resume_at_ns && !keeps_detail(tracer)) {
		/* Even events that are switched off cost something, so what proves to be no mere
		 * burst closes them. */
		const bool is_lasting = tracer->was_shed && now < tracer->dark_until_ns + 2 * span;
		set_dark(tracer, now, true);
		if (is_lasting) {
			tracer_stop(tracer);
			capture_cleanup(&tracer->capture);
		}
	}
	if (now - tracer->measured_at_ns >= span) {
		tracer->measured_at_ns = now;
		tracer->bytes = 0;
	}
}

struct error *tracer_finish(struct tracer *tracer, const struct watch *watch,
			    struct assessment *assessment)
{
	sched_finish(&tracer->feed.sched);
	assessment->judge = watch->judge;
	assessment->evidence = tracer->evidence;
	COPY_TEXT(assessment->disk, watch->busiest_disk);
	assessment_complete(assessment, &tracer->feed.sched, &watch->neighbours.culprits);
	if (tracer->was_shed || tracer->feed.lost)
		note_add(&assessment->notes, "detail-shed",
			 "threads switched too fast to trace them all, so counters stood in for "
			 "part of the run, and the times of threads are incomplete");
	TRY(TAKE(tracer->error));
	if (!tracer->writer)
		return NULL;
	AUTO(vec) byte_buf outcome = { 0 };
	buf_printf(&outcome, "%d %d\n", assessment->evidence, assessment->status);
	vec_each(culprit, &watch->neighbours.culprits.all)
		buf_printf(&outcome, "%d %.6f %.*s\n", culprit->pid, culprit->lost,
			   (int)strcspn(culprit->comm, "\n"), culprit->comm);
	writer_add_extra(tracer->writer, EXTRA_HEALTH_OUTCOME, buf_cstr(&outcome));
	return writer_finish(tracer->writer);
}
