#include "record/recorder.h"

#include <errno.h>

#include "events/live.h"
#include "events/synthesize.h"
#include "events/workload.h"
#include "health/watch.h"
#include "record/control.h"
#include "record/pipeline.h"
#include "record/plan.h"

#define TICK_NS (20 * NS_PER_MS)

struct recorder {
	const struct record_options *options;
	struct target target;
	struct access access;
	struct signal_watch signals;
	struct workload workload;
	struct control control;
	struct output_file file;
	struct live *live;
	struct capture *capture;
	struct pipeline *pipeline;
	struct watch watch;
	bool is_watching;
	uint64_t enable_at_ns, stop_at_ns; /* UINT64_MAX is never */
};

void recorder_destroy(struct recorder *recorder)
{
	workload_cleanup(&recorder->workload);
	watch_cleanup(&recorder->watch);
	pipeline_cleanup(&recorder->pipeline);
	capture_cleanup(&recorder->capture);
	live_cleanup(&recorder->live);
	output_file_cleanup(&recorder->file);
	control_cleanup(&recorder->control);
	signal_watch_cleanup(&recorder->signals);
	free(recorder);
}

static void describe_running_code(struct recorder *recorder)
{
	const struct recording *captured = live_recording(recorder->live);
	byte_buf records = { 0 };
	const struct synthesis job = { &records, &(*vec_last(&captured->events))->attr, { 0 } };
	AUTO(vec) int_vec pids = { 0 };
	bool samples_kernel = false;
	vec_each(event, &captured->events)
		samples_kernel |= !(*event)->attr.exclude_kernel;
	if (samples_kernel)
		synthesize_kernel(&job);
	if (target_is_whole_cpus(&recorder->target))
		synthesize_all_processes(&job);
	target_processes(&recorder->target, &pids);
	vec_each(pid, &pids)
		synthesize_process(&job, *pid);
	live_begin_reading(recorder->live, &records);
}

struct error *recorder_prepare(const struct record_options *options, note_vec *notes,
			       struct recorder **result)
{
	AUTO(recorder) struct recorder *recorder = NEW(struct recorder);
	*recorder = (struct recorder){ .options = options,
				       .target = options->target,
				       .signals.fd = -1,
				       .workload = NO_WORKLOAD,
				       .control = NO_CONTROL,
				       .file = NO_OUTPUT_FILE,
				       .live = live_create() };
	TRY(target_check(&recorder->target));
	TRY(signal_watch_start(&recorder->signals));
	if (options->command)
		TRY(workload_prepare(&recorder->workload, options->command, &recorder->signals,
				     streq(options->output, "-")));
	recorder->target.command_pid = recorder->workload.pid;
	/* From here on, nothing that tprof changes about itself reaches the command. */
	raise_file_limit();
	access_read(&recorder->access);
	if (options->control)
		TRY(control_open(&recorder->control, options->control));
	TRY(output_file_open(&recorder->file, options->output));
	TRY(plan_capture(options, &recorder->target, &recorder->access,
			 live_recording(recorder->live), notes, &recorder->capture));
	TRY(pipeline_create(options, live_recording(recorder->live), &recorder->file,
			    target_is_attached(&recorder->target) ? 0 : recorder->workload.pid,
			    &recorder->pipeline));
	*result = TAKE(recorder);
	return NULL;
}

static struct error *start(struct recorder *recorder, int *status)
{
	const struct record_options *options = recorder->options;
	capture_follow(recorder->capture);
	describe_running_code(recorder);
	if (options->delay_ms == 0 && !target_is_command(&recorder->target))
		capture_switch(recorder->capture, NULL, true);
	recorder->is_watching = options->command && !target_is_attached(&recorder->target);
	if (recorder->is_watching)
		watch_init(&recorder->watch, options->limits, recorder->workload.pid, false);
	recorder->watch.is_casual = true;
	struct error *error = options->command ? workload_release(&recorder->workload) : NULL;
	if (error) {
		*status = recorder->workload.status;
		return error;
	}
	const uint64_t first_sample_ns =
		monotonic_ns() + (uint64_t)MAX(options->delay_ms, 0) * NS_PER_MS;
	recorder->enable_at_ns = options->delay_ms > 0 ? first_sample_ns : UINT64_MAX;
	recorder->stop_at_ns =
		options->duration_ns ? first_sample_ns + options->duration_ns : UINT64_MAX;
	return output_file_publish(&recorder->file);
}

/* Running processes, and events that get switched, need looking after more often than a command. */
static uint64_t next_tick(const struct recorder *recorder)
{
	const bool is_plain = target_is_command(&recorder->target) && !recorder->options->control &&
			      !recorder->options->delay_ms;
	const uint64_t latest = monotonic_ns() + (is_plain ? 5 : 1) * TICK_NS;
	return is_plain ? MIN(latest, recorder->watch.next_glance_ns) : latest;
}

enum ending { STILL_RUNNING, COMMAND_ENDED, TOLD_TO_STOP, WRITING_FAILED };

static enum ending take_turn(struct recorder *recorder, note_vec *notes)
{
	struct pollfd fds[] = { { .fd = recorder->control.commands, .events = POLLIN },
				{ .fd = recorder->signals.fd, .events = POLLIN } };
	const uint64_t deadline = MIN(recorder->enable_at_ns, recorder->stop_at_ns),
		       tick = next_tick(recorder);
	poll_until(fds, ARRAY_SIZE(fds), MIN(deadline, tick));
	const int request =
		fds[1].revents ? workload_handle_signals(&recorder->workload, &recorder->signals)
			       : 0;
	const bool is_attached = target_is_attached(&recorder->target);
	if (recorder->options->command && !recorder->workload.pid)
		return COMMAND_ENDED;
	if (recorder->workload.kill_at_ns && monotonic_ns() >= recorder->workload.kill_at_ns)
		return COMMAND_ENDED;
	if (fds[0].revents && control_serve(&recorder->control, recorder->capture, notes))
		return TOLD_TO_STOP;
	const uint64_t now = monotonic_ns();
	if ((request && !recorder->options->command) || now >= recorder->stop_at_ns ||
	    (is_attached && !target_is_alive(&recorder->target)))
		return TOLD_TO_STOP;
	if (now >= recorder->enable_at_ns) {
		capture_switch(recorder->capture, NULL, true);
		recorder->enable_at_ns = UINT64_MAX;
	}
	capture_repeat_switches(recorder->capture);
	if (recorder->is_watching)
		watch_poll(&recorder->watch);
	return live_has_failed(recorder->live) ? WRITING_FAILED : STILL_RUNNING;
}

static enum ending run_to_end(struct recorder *recorder, note_vec *notes)
{
	enum ending ending = STILL_RUNNING;
	while (ending == STILL_RUNNING)
		ending = take_turn(recorder, notes);
	capture_switch(recorder->capture, NULL, false);
	return ending;
}

/* Each process starts a sampling period afresh, so one that ends within it leaves no trace. */
static void note_unsampled_time(const struct recorder *recorder, struct record_summary *summary)
{
	const struct event *event = live_recording(recorder->live)->events.at[0];
	const struct record_options *options = recorder->options;
	const uint64_t used = workload_cpu_ns(&recorder->workload, !event->attr.exclude_kernel);
	const bool is_complete = target_is_command(&recorder->target) && !options->delay_ms &&
				 !options->control && event->attr.inherit &&
				 !event->attr.exclude_user && !summary->lost;
	if (!is_complete || !event_counts_time(event) || !options->wants_summary ||
	    used < 50 * NS_PER_MS || summary->period > used / 2)
		return;
	note_add(&summary->notes, "short-lived",
		 "the samples stand for only %s of the %s of CPU time used: processes that end "
		 "between two samples are missed",
		 human_time(summary->period).text, human_time(used).text);
	note_hint(&summary->notes, "sample more often, as with -F 20000, or sample whole CPUs with "
				   "`sudo tprof record -a`");
}

struct error *recorder_run(struct recorder *recorder, struct record_summary *summary, int *status)
{
	*status = STATUS_TPROF_FAILED;
	TRY(live_start(recorder->live, recorder->capture, TICK_NS,
		       pipeline_handler(recorder->pipeline)));
	struct error *error = start(recorder, status);
	if (error) {
		error_free(live_finish(recorder->live));
		return error;
	}
	const enum ending ending = run_to_end(recorder, &summary->notes);
	if (recorder->is_watching && ending == COMMAND_ENDED)
		watch_finish(&recorder->watch, &recorder->workload);
	if (recorder->is_watching)
		watch_add_note(&recorder->watch, &summary->notes);
	/* When only the recording has failed, the command's own work is still worth finishing. */
	if (ending == TOLD_TO_STOP || target_is_attached(&recorder->target))
		workload_terminate(&recorder->workload);
	error = live_finish(recorder->live);
	error = error ? error : pipeline_finish(recorder->pipeline, recorder->capture, summary);
	capture_cleanup(&recorder->capture);
	workload_wait(&recorder->workload, &recorder->signals);
	if (error && error->code == EPIPE)
		return error_hint(error, "whatever read the pipe has ended");
	if (error)
		return error_hint(error_context(error, "%s", recorder->options->output),
				  "what was written before that can still be reported; make room, "
				  "or choose another place with -o");
	note_unsampled_time(recorder, summary);
	*status = ending == COMMAND_ENDED ? recorder->workload.status : 0;
	return NULL;
}
