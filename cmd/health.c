#include "cmd/limits.h"
#include "cmd/output.h"
#include "cmd/remote.h"
#include "health/replay.h"
#include "health/run.h"
#include "output/health_page.h"
#include "record/output_file.h"

enum { STATUS_STARVED = 75 };
enum policy { POLICY_DISCARD, POLICY_IF_FAILED, POLICY_MARK, POLICY_ABORT };

struct health_settings {
	struct health_limits limits;
	struct replay_options replay;
	const char *input, *output, *json, *trace, *html, *remote;
	int evidence, policy;
	int64_t retries;
	bool quiet;
};

#define OPTIONS_STRUCT struct health_settings
static const struct option options[] = {
	OPT_GROUP("The verdict"),
	OPT_CHOICE(0, "on-starved", policy, "ACTION",
		   "discard (exit 75; default), if-failed, mark or abort",
		   .choices =
			   (const char *const[]){ "discard", "if-failed", "mark", "abort", NULL },
		   .key = "health.on-starved"),
	OPT_INTEGER(0, "retry", retries, "N", "run a starved command again, up to N times",
		    .most = 1000, .key = "health.retry"),
	OPT_CHOICE(0, "evidence", evidence, "KIND",
		   "auto (default), tracepoints, switches or procfs", .choices = evidence_names,
		   .key = "health.evidence"),
	OPT_STRING(0, "target", remote, "URL",
		   "run it on another machine: ssh://[USER@]HOST[:PORT] or adb://[SERIAL]"),
	OPT_INCLUDE(limit_options, limits),
	OPT_GROUP("Output"),
	OPT_STRING(0, "json", json, "FILE", "write all the findings; - is standard output"),
	OPT_STRING(0, "trace", trace, "FILE",
		   "write the timeline as Chrome trace JSON, for Perfetto"),
	OPT_STRING(0, "html", html, "FILE", "write the timeline as a web page"),
	OPT_STRING('o', "output", output, "FILE", "keep the evidence as a recording"),
	OPT_FLAG('q', "quiet", quiet, "say nothing about a healthy run", .key = "health.quiet"),
	OPT_GROUP("Judging a recording"),
	OPT_STRING('i', "input", input, "FILE", "from `health -o` or `perf sched record`"),
	OPT_RANGES(0, "pid", replay.pids, "PIDS",
		   "judge these processes, not the recorded command"),
	OPT_LIST(0, "comm", replay.comms, "NAMES", "judge the threads with these names"),
	OPT_END,
};

static const struct health_settings defaults = { .limits = USUAL_HEALTH_LIMITS };

/* The files of one attempt. They are opened first, so that a bad path does not cost a run. */
struct attempt_files {
	struct output json, trace_file, page_file;
	struct health_page page;
	struct slice_listener *listener; /* or NULL */
	struct chrome_trace trace;
	struct output_file recording;
};

#define NO_ATTEMPT_FILES                                                            \
	{                                                                           \
		.json = NO_OUTPUT, .trace_file = NO_OUTPUT, .page_file = NO_OUTPUT, \
		.recording = NO_OUTPUT_FILE                                         \
	}

static void attempt_files_cleanup(struct attempt_files *files)
{
	output_cleanup(&files->json);
	output_cleanup(&files->trace_file);
	chrome_trace_cleanup(&files->trace);
	output_cleanup(&files->page_file);
	health_page_cleanup(&files->page);
	output_file_cleanup(&files->recording);
}

static struct error *open_files(const struct health_settings *settings, struct attempt_files *files)
{
	if (settings->output)
		TRY(output_file_open(&files->recording, settings->output));
	if (settings->json)
		TRY(output_open(&files->json, settings->json, settings->input));
	if (settings->trace) {
		TRY(output_open(&files->trace_file, settings->trace, settings->input));
		chrome_trace_start(&files->trace, &files->trace_file.sink);
		files->listener = &files->trace.listener;
	}
	if (settings->html) {
		TRY(output_open(&files->page_file, settings->html, settings->input));
		health_page_start(&files->page, files->listener);
		files->listener = &files->page.listener;
	}
	return NULL;
}

static struct error *finish_files(const struct health_settings *settings,
				  struct attempt_files *files, const struct assessment *assessment,
				  unsigned attempts)
{
	if (settings->output)
		TRY(output_file_publish(&files->recording));
	if (settings->json) {
		write_health_json(assessment, attempts, &files->json.sink.buf);
		TRY(output_finish(&files->json));
	}
	if (settings->trace) {
		chrome_trace_finish(&files->trace, assessment);
		TRY(output_finish(&files->trace_file));
	}
	if (settings->html) {
		health_page_write(&files->page, assessment, attempts, &files->page_file.sink.buf);
		TRY(output_finish(&files->page_file));
	}
	return NULL;
}

static void explain(const struct health_settings *settings, const struct assessment *assessment)
{
	struct sink out = { .fd = STDERR_FILENO };
	if (settings->quiet && assessment_verdict(assessment) == VERDICT_HEALTHY)
		return;
	write_health_text(assessment, &out.buf);
	sink_flush(&out);
	vec_free(&out.buf);
	console_notes(&assessment->notes);
}

static struct error *judge_recording(struct invocation *call, struct health_settings *settings)
{
	AUTO(attempt_files) struct attempt_files files = NO_ATTEMPT_FILES;
	AUTO(assessment) struct assessment assessment = { 0 };
	if (call->operands[0] || settings->output)
		return error_usage("-i judges a recording, so it takes no command and no -o");
	TRY(open_files(settings, &files));
	settings->replay.limits = &settings->limits;
	settings->replay.progress = call->progress;
	settings->replay.listener = files.listener;
	TRY(health_replay(settings->input, &settings->replay, &assessment));
	explain(settings, &assessment);
	TRY(finish_files(settings, &files, &assessment, 1));
	call->status = assessment_verdict(&assessment) == VERDICT_STARVED &&
				       settings->policy != POLICY_MARK
			       ? STATUS_STARVED
			       : 0;
	return NULL;
}

static struct error *attempt(struct invocation *call, const struct health_settings *settings,
			     const struct signal_watch *signals, unsigned number, bool *goes_again)
{
	AUTO(attempt_files) struct attempt_files files = NO_ATTEMPT_FILES;
	AUTO(assessment) struct assessment assessment = { 0 };
	int interruption = 0;
	TRY(open_files(settings, &files));
	struct health_run run = { .command = call->operands,
				  .aborts = settings->policy == POLICY_ABORT,
				  .tracing = { .evidence = (enum evidence_kind)settings->evidence,
					       .limits = &settings->limits,
					       .recording_fd = files.recording.fd,
					       .container = files.recording.container,
					       .command_line = call->command_line,
					       .listener = files.listener } };
	struct error *error = health_run(&run, signals, &assessment, &interruption);
	if (assessment.has_status)
		explain(settings, &assessment);
	else
		call->status = assessment.status;
	TRY(error);
	const bool is_spoiled = assessment_verdict(&assessment) == VERDICT_STARVED &&
				!interruption &&
				(settings->policy != POLICY_IF_FAILED || assessment.status);
	*goes_again = is_spoiled && number <= settings->retries;
	if (*goes_again) {
		console_line("Running it again: attempt %u of %" PRId64 ".", number + 1,
			     settings->retries + 1);
		return NULL;
	}
	TRY(finish_files(settings, &files, &assessment, number));
	call->status =
		is_spoiled && settings->policy != POLICY_MARK ? STATUS_STARVED : assessment.status;
	return NULL;
}

static struct error *run(struct invocation *call, void *parsed)
{
	struct health_settings *settings = parsed;
	AUTO(signal_watch) struct signal_watch signals = { .fd = -1 };
	if (settings->input)
		return judge_recording(call, settings);
	if (!call->operands[0])
		return error_hint(error_usage("nothing to judge"),
				  "give a command, as in `tprof health -- make test`, or a "
				  "recording with -i");
	if (settings->replay.pids.len || settings->replay.comms.len)
		return error_hint(error_usage("--pid and --comm choose the subject of a recording"),
				  "to add running processes to a command's job, use --job");
	if (settings->output && streq(settings->output, "-"))
		return error_hint(error_usage("standard output belongs to the command"),
				  "name a file with -o");
	if (settings->remote && *settings->remote && settings->retries &&
	    (settings->output || settings->trace))
		return error_usage("with --target, --retry does not go with -o or --trace");
	if (settings->remote && *settings->remote)
		return run_on_target(call,
				     &(struct remote_request){ settings->remote,
							       NULL,
							       { "-o", settings->output },
							       { { "--json", settings->json },
								 { "--trace", settings->trace },
								 { "--html", settings->html } },
							       .quiet = settings->quiet });
	TRY(signal_watch_start(&signals));
	bool goes_again = true;
	for (unsigned number = 1; goes_again; number++)
		TRY(attempt(call, settings, &signals, number, &goes_again));
	return NULL;
}

const struct command health_command = {
	.name = "health",
	.summary = "Tell a real failure from a starved runner",
	.usage = "[OPTIONS] [--] COMMAND ...\n[OPTIONS] -i FILE [--pid PIDS | --comm NAMES]",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.wraps_command = true,
	.run = run,
};
