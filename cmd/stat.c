#include <fcntl.h>
#include <math.h>

#include "base/text.h"
#include "cmd/limits.h"
#include "cmd/output.h"
#include "cmd/remote.h"
#include "cmd/target.h"
#include "events/by_name.h"
#include "events/workload.h"
#include "output/counts.h"
#include "stat/lnt.h"
#include "stat/runner.h"

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV, FORMAT_LNT };

struct stat_settings {
	struct target target;
	struct lnt_options lnt;
	str_vec events;
	const char *configured_events, *output, *separator, *baseline, *gated_metric, *saved_report;
	int64_t repeats, warmups, retries, interval_ms;
	double confidence, fail_above;
	int format;
	bool compares, appends;
};

#define OPTIONS_STRUCT struct stat_settings
static const struct option options[] = {
	OPT_GROUP("What to count"),
	OPT_REPEATED('e', "event", events, "EVENTS",
		     "as perf names them (default: the usual nine)"),
	OPT_STRING(0, NULL, configured_events, "EVENTS", "", .key = "stat.event"),
	OPT_INTEGER('r', "repeat", repeats, "N",
		    "runs of each command (default: 1, or 10 to compare)", .least = 1,
		    .most = 1000000),
	OPT_INTEGER(0, "warmup", warmups, "N", "runs before those, which do not count",
		    .most = 1000000),
	OPT_INTEGER(0, "retry", retries, "N",
		    "further attempts at each starved repeat (default: 3)", .most = 1000,
		    .key = "stat.retry"),
	OPT_INTEGER('I', "interval-print", interval_ms, "MS", "print the counts this often",
		    .least = 1, .most = INT32_MAX),
	OPT_INCLUDE(target_options, target),
	OPT_GROUP("Comparing"),
	OPT_FLAG(0, "compare", compares,
		 "each argument is a shell command; compare them with the first"),
	OPT_STRING(0, "baseline", baseline, "FILE", "compare with what --format json wrote"),
	OPT_PERCENT(0, "confidence", confidence, "PERCENT", "default: 95",
		    .key = "stat.confidence"),
	OPT_PERCENT(0, "fail-above", fail_above, "PERCENT",
		    "exit 3 on a real increase of more than this"),
	OPT_STRING(0, "metric", gated_metric, "NAME",
		   "what --fail-above looks at (default: " ELAPSED_METRIC ")"),
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", output, "FILE", "default: standard error; - is standard output"),
	OPT_FLAG(0, "append", appends, "add to the file, or to the run in an LNT report"),
	OPT_CHOICE(0, "format", format, "FORMAT", "table (default), json, csv or lnt",
		   .choices = (const char *const[]){ "table", "json", "csv", "lnt", NULL }),
	OPT_STRING('x', "field-separator", separator, "SEP", "the layout of `perf stat -x`"),
	OPT_GROUP("LNT"),
	OPT_REPEATED(0, "lnt-run", lnt.run_fields, "KEY=VALUE",
		     "a field of the run, such as its revision"),
	OPT_STRING(0, "lnt-machine", lnt.machine, "NAME", "default: the host's name",
		   .key = "stat.lnt-machine"),
	OPT_REPEATED(0, "lnt-test", lnt.tests, "NAME",
		     "once for each command (default: the command)"),
	OPT_REPEATED(0, "lnt-metric", lnt.metrics, "METRIC=NAME",
		     "report only these, under another suite's names"),
	OPT_STRING(0, "lnt-url", lnt.url, "URL",
		   "submit to .../submitRun, or to the API's .../runs"),
	OPT_CHOICE(0, "lnt-merge", lnt.merge, "HOW", "reject (default), replace or append",
		   .choices = lnt_merge_names),
	OPT_CHOICE(0, "lnt-select-machine", lnt.select_machine, "HOW",
		   "match (default), update or split", .choices = lnt_select_names),
	OPT_STRING(0, "lnt-send", saved_report, "FILE", "submit a saved report, and run nothing"),
	OPT_END,
};

static const struct stat_settings defaults = {
	.retries = 3, .confidence = 95, .fail_above = -1, .gated_metric = ELAPSED_METRIC
};

static struct error *complete(const struct invocation *call, struct stat_settings *settings)
{
	const bool has_comparison = settings->compares || settings->baseline;
	if (!settings->repeats)
		settings->repeats = has_comparison ? 10 : 1;
	if (!settings->events.len && settings->configured_events)
		vec_push(&settings->events, must_strdup(settings->configured_events));
	if (!call->operands[0] &&
	    (target_is_command(&settings->target) || settings->repeats > 1 || settings->warmups))
		return error_hint(error_usage("there is no command to run"),
				  "give one, as in `tprof stat -- make`, or use -p or -a");
	if (settings->confidence < 50 || settings->confidence >= 100)
		return error_usage("the confidence must be from 50%% to under 100%%");
	if (settings->fail_above >= 0 && !settings->baseline &&
	    !(settings->compares && call->operands[1]))
		return error_hint(error_usage("--fail-above has nothing to compare"),
				  "add --baseline FILE, or --compare with two commands");
	if (has_comparison && settings->repeats < 2)
		return error_hint(error_usage("one run says nothing of the noise"),
				  "use -r 10 or more");
	if (settings->separator && (settings->format || settings->compares))
		return error_usage("-x does not go with --format or --compare");
	if (settings->interval_ms &&
	    (settings->repeats > 1 || settings->warmups || settings->format || settings->lnt.url))
		return error_usage("-I is for a single run, as a table or with -x");
	if (settings->appends && (!settings->output || settings->format == FORMAT_JSON))
		return error_usage("--append needs -o FILE, and does not go with JSON");
	return NULL;
}

typedef char *shell_command[4];

struct job {
	struct interval_listener listener;
	const struct stat_settings *settings;
	struct counting counting;
	struct runner runner;
	struct results results;
	struct output output;
	shell_command *shell_commands;
	const char *earlier_report;
};

static void job_cleanup(struct job *job)
{
	counting_cleanup(&job->counting);
	vec_free(&job->runner.commands);
	results_cleanup(&job->results);
	output_cleanup(&job->output);
	free(job->shell_commands);
}

static void add_command(struct job *job, char *const *command, const char *label)
{
	vec_push(&job->runner.commands, command);
	vec_push(&job->results.series, { .label = must_strdup(label) });
	counting_start_series(&job->counting, vec_last(&job->results.series));
}

static void add_commands(struct job *job, char **words)
{
	static char shell[] = "/bin/sh", flag[] = "-c";
	const struct target *target = &job->settings->target;
	AUTO(vec) byte_buf label = { 0 };
	size_t count = 0;
	for (; words[count]; count++) {
		buf_str(&label, count ? " " : "");
		buf_shell_word(&label, words[count]);
	}
	if (!job->settings->compares) {
		add_command(job, words,
			    target_is_command(target)	 ? buf_cstr(&label)
			    : target_is_attached(target) ? "running processes"
							 : "whole CPUs");
		return;
	}
	job->shell_commands = must_malloc(count * sizeof(shell_command));
	for (size_t i = 0; i < count; i++) {
		memcpy(job->shell_commands[i], (shell_command){ shell, flag, words[i], NULL },
		       sizeof(shell_command));
		add_command(job, job->shell_commands[i], words[i]);
	}
}

static void print_interval(struct interval_listener *listener, uint64_t elapsed_ns,
			   const struct series *series)
{
	struct job *job = container_of(listener, struct job, listener);
	write_counts_interval(series, elapsed_ns, job->settings->separator, &job->output.sink.buf);
	sink_flush(&job->output.sink);
}

static struct error *check_gate(const struct job *job)
{
	const char *name = job->settings->gated_metric;
	const struct metric *own = series_find(vec_last(&job->results.series), name),
			    *first = series_find(job->results.series.at, name);
	if (own && own->state <= METRIC_NOT_COUNTED && first &&
	    first->is_user_only == own->is_user_only)
		return NULL;
	return error_hint(error_new("%s cannot be compared here", name),
			  "give --metric one that both sides count, with the same rights");
}

/* All that can be found wrong before the runs, which may take long. */
static struct error *prepare(struct job *job, char **words)
{
	const struct stat_settings *settings = job->settings;
	struct stat existing;
	if (settings->baseline)
		TRY(results_load_baseline(&job->results, settings->baseline));
	TRY(counting_plan(&job->counting, &settings->events, &settings->target,
			  &job->results.notes));
	add_commands(job, words);
	if (settings->fail_above >= 0)
		TRY(check_gate(job));
	if (settings->format == FORMAT_LNT && settings->appends &&
	    stat(settings->output, &existing) == 0 && existing.st_size)
		job->earlier_report = settings->output;
	if (settings->format == FORMAT_LNT || settings->lnt.url)
		TRY(lnt_check(&settings->lnt, &job->results, job->earlier_report));
	return output_open_beside_command(&job->output, settings->output);
}

static struct error *submit(const struct lnt_options *lnt, const char *report, const char *kept_at)
{
	AUTO(heap) char *result_url = NULL;
	char spare[] = "lnt-report-XXXXXX.json";
	struct error *error = lnt_submit(lnt, report, &result_url);
	if (!error) {
		console_line("Submitted to LNT: %s", result_url);
		return NULL;
	}
	error = error_context(error, "cannot submit to LNT");
	AUTO(fd) int fd = kept_at ? -1 : mkostemps(spare, 5, O_CLOEXEC);
	if (kept_at || write_all(fd, report, strlen(report)) == 0)
		return error_hint(
			error,
			"the report is kept; send it with `tprof stat --lnt-send %s --lnt-url URL`",
			kept_at ? kept_at : spare);
	fputs(report, stderr);
	return error_hint(error, "this folder takes no new file, so the report is printed above");
}

static struct error *send_saved(const struct stat_settings *settings, char **words)
{
	AUTO(vec) byte_buf report = { 0 };
	if (!settings->lnt.url || *words)
		return error_usage("--lnt-send needs --lnt-url, and takes no command");
	const int code = read_file_at(AT_FDCWD, settings->saved_report, 256 * MIB, &report);
	return code ? error_system(code, "cannot read %s", settings->saved_report)
		    : submit(&settings->lnt, buf_cstr(&report), settings->saved_report);
}

static struct error *publish(struct job *job)
{
	const struct stat_settings *settings = job->settings;
	const bool is_lnt = settings->format == FORMAT_LNT,
		   is_file = settings->output && !streq(settings->output, "-");
	/* Figures of a failed command would be tracked as if it had worked. */
	const bool has_report = (is_lnt || settings->lnt.url) && !job->runner.status;
	byte_buf *out = &job->output.sink.buf;
	AUTO(vec) byte_buf report = { 0 };
	if (has_report)
		TRY(lnt_write(&settings->lnt, &job->results, job->earlier_report, &report));
	if (is_lnt)
		buf_add(out, report.at, report.len);
	else if (settings->format)
		(settings->format == FORMAT_JSON ? write_counts_json
						 : write_counts_csv)(&job->results, out);
	else if (settings->separator && !settings->interval_ms)
		write_counts_separated(&job->results, settings->separator, out);
	else if (!settings->interval_ms)
		write_counts_table(&job->results, out);
	if (is_lnt ? has_report : !settings->appends && !settings->interval_ms)
		output_discard_old(&job->output);
	TRY(output_finish(&job->output));
	if (settings->output || !(settings->format || settings->separator) ||
	    (is_lnt && !has_report))
		console_notes(&job->results.notes);
	return has_report && settings->lnt.url ? submit(&settings->lnt, buf_cstr(&report),
							is_lnt && is_file ? settings->output : NULL)
					       : NULL;
}

static bool trips_gate(const struct job *job)
{
	bool has_tripped = false;
	vec_each(series, &job->results.series) {
		const struct metric *metric = series_find(series, job->settings->gated_metric);
		if (!metric || !metric->is_compared || !metric->versus_first.is_real ||
		    metric->versus_first.change <= job->settings->fail_above)
			continue;
		has_tripped = true;
		if (job->settings->output || !job->settings->format)
			console_line("%s of `%s` rose by %.1f%%, which is over the limit of %g%%.",
				     metric->name, series->label, metric->versus_first.change,
				     job->settings->fail_above);
	}
	return has_tripped;
}

static struct error *run(struct invocation *call, void *parsed)
{
	struct stat_settings *settings = parsed;
	if (settings->saved_report)
		return send_saved(settings, call->operands);
	if (target_is_remote(&settings->target) &&
	    (settings->baseline || settings->appends || settings->format == FORMAT_LNT ||
	     settings->lnt.url))
		return error_usage("--baseline, --append and LNT do not go with --target");
	if (target_is_remote(&settings->target))
		return run_on_target(call,
				     &(struct remote_request){
					     settings->target.remote, target_app(&settings->target),
					     .files = { { "-o", settings->output } },
					     .quiet = settings->format || settings->separator });
	TRY(target_find_names(&settings->target));
	TRY(complete(call, settings));
	/* A loss that a test can shrug off would drown the differences that are looked for here. */
	struct health_limits limits = USUAL_HEALTH_LIMITS;
	limits.max_lost_percent = 5;
	limits.min_lost_ns = 20 * NS_PER_MS;
	struct error *error = limits_from_config(call->config, &limits);
	AUTO(str_vec) str_vec members = limits.members;
	TRY(error);
	AUTO(job)
	struct job job = { .listener = { print_interval },
			   .settings = settings,
			   .results.confidence = settings->confidence,
			   .output = NO_OUTPUT };
	job.runner = (struct runner){ .counting = &job.counting,
				      .limits = &limits,
				      .repeats = (unsigned)settings->repeats,
				      .warmups = (unsigned)settings->warmups,
				      .retries = (unsigned)settings->retries,
				      .interval_ns = (uint64_t)settings->interval_ms * NS_PER_MS,
				      .listener = &job.listener };
	TRY(prepare(&job, call->operands));
	if (settings->interval_ms && !settings->appends)
		output_discard_old(&job.output);
	error = runner_run(&job.runner, &job.results);
	call->status = job.runner.status;
	TRY(error);
	results_compare(&job.results);
	TRY(publish(&job));
	if (!call->status && settings->fail_above >= 0 && trips_gate(&job))
		call->status = STATUS_GATE_TRIPPED;
	return NULL;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count a command's events, compare commands, and report to LNT",
	.usage = "[OPTIONS] [--] COMMAND ...\n[OPTIONS] --compare 'COMMAND' 'COMMAND' "
		 "...\n--lnt-send FILE --lnt-url URL",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.wraps_command = true,
	.run = run,
};
