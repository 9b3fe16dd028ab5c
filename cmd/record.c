#include "base/text.h"
#include "cmd/analysis.h"
#include "cmd/limits.h"
#include "cmd/remote.h"
#include "cmd/target.h"
#include "events/by_name.h"
#include "output/columns.h"
#include "perfdata/format.h"
#include "record/recorder.h"

struct record_settings {
	struct record_options record;
	str_vec events;
	const char *configured_events, *filter;
	const char *frequency, *ring_size;
	const char *stacks, *configured_stacks, *perf_stacks;
	int64_t period, compression_level, dump_size, cache_cap;
	const char *debuginfod, *output_name;
	int build_ids;
	bool wants_stacks, quiet;
};

/* perf's last two only say where the ids are stored. `mmap` does not fill the cache there either.
 */
static const char *const build_id_values[] = {
	"cache", "no-cache", "skip", "mmap", "no-mmap", NULL
};
static const enum build_id_mode build_id_modes[] = { BUILD_IDS_CACHE, BUILD_IDS_NO_CACHE,
						     BUILD_IDS_SKIP, BUILD_IDS_NO_CACHE,
						     BUILD_IDS_CACHE };

#define OPTIONS_STRUCT struct record_settings
static const struct option options[] = {
	OPT_GROUP("What to sample"),
	OPT_REPEATED('e', "event", events, "EVENT",
		     "in perf's syntax (default: cycles, or else cpu-clock)"),
	OPT_STRING(0, NULL, configured_events, "EVENT", "", .key = "record.event"),
	OPT_STRING(0, "filter", filter, "FILTER",
		   "keep only the hits of the last -e's tracepoints that pass it"),
	OPT_STRING('F', "freq", frequency, "HZ", "samples a second, or max (default: 999)",
		   .key = "record.freq"),
	OPT_INTEGER('c', "count", period, "N", "one sample every N events instead", .least = 1),
	OPT_FLAG('g', NULL, wants_stacks, "take stacks in the configured mode, as is the default"),
	OPT_STRING(0, "call-graph", stacks, "MODE",
		   "unwind[,SIZE] (default), fp[,DEPTH], dwarf[,SIZE] or none"),
	OPT_STRING(0, NULL, configured_stacks, "MODE", "", .key = "record.stacks"),
	OPT_STRING(0, NULL, perf_stacks, "MODE", "", .key = "call-graph.record-mode"),
	OPT_INTEGER(0, NULL, dump_size, "SIZE", "", .key = "call-graph.dump-size", .least = 1,
		    .most = LARGEST_RECORD),
	OPT_FLAG('d', "data", record.samples_addresses, "also keep each sample's data address"),
	OPT_FLAG(0, "off-cpu", record.records_waits,
		 "add the time that threads wait, as a second event"),
	OPT_INCLUDE(target_options, record.target),
	OPT_LIST(0, "thread-names", record.thread_names, "NAMES",
		 "keep only threads with these names, as in render,worker-*"),
	OPT_GROUP("When"),
	OPT_DURATION(0, "duration", record.duration_ns, "TIME",
		     "stop after this long, as in 10s, and end the command"),
	OPT_INTEGER('D', "delay", record.delay_ms, "MS",
		    "start after this long; -1 waits for --control", .least = -1,
		    .most = INT32_MAX),
	OPT_STRING(0, "control", record.control, "fifo:CTL[,ACK]",
		   "obey enable, disable and stop; fd:CTL[,ACK] works too"),
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", record.output, "FILE",
		   "default: perf.data; - is standard output"),
	OPT_INTEGER('z', "compression-level", compression_level, "LEVEL", "compress with zstd",
		    .implied = "1", .most = 22, .key = "record.compression-level"),
	OPT_CHOICE(0, NULL, build_ids, "MODE", "", .choices = build_id_values,
		   .key = "record.build-id"),
	OPT_CONSTANT('N', "no-buildid-cache", build_ids, BUILD_IDS_NO_CACHE,
		     "do not save binaries to the cache"),
	OPT_CONSTANT('B', "no-buildid", build_ids, BUILD_IDS_SKIP, "store no build-ids either"),
	OPT_INTEGER(0, NULL, cache_cap, "SIZE", "", .key = "buildid.max-size"),
	OPT_LIST(0, NULL, record.symbols.folders, "DIRS", "", .key = "symbols.path"),
	OPT_STRING(0, "debuginfod", debuginfod, "URLS", "download symbols for the summary",
		   .implied = "system", .key = "record.debuginfod"),
	OPT_STRING('m', "mmap-pages", ring_size, "PAGES",
		   "the buffer for each CPU, or a size such as 16M", .key = "record.mmap-pages"),
	OPT_STRING(0, "output-name", output_name, "NAME", "what messages call the output"),
	OPT_FLAG('q', "quiet", quiet, "print only errors and warnings of lost data",
		 .key = "record.quiet"),
	OPT_END,
};

static const struct record_settings defaults = { .record.output = "perf.data" };

/* Says whether a bad value came from a flag or from config. */
static struct error *blame(const struct invocation *call, struct error *error, const char *value,
			   const char *flag, const char *key)
{
	const char *configured = NULL;
	if (!error)
		return NULL;
	error_free(config_get(call->config, key, &configured));
	return configured == value ? config_blame(call->config, key, error)
				   : error_context(error, "option %s", flag);
}

static struct error *choose_stacks(const struct invocation *call, struct record_settings *settings)
{
	struct stack_options *stacks = &settings->record.stacks;
	const char *own = settings->stacks ? settings->stacks : settings->configured_stacks;
	/* As in perf, its key picks a method and -g turns that on. The one method that tprof lacks
	 * gives way to unwinding. */
	if (own)
		TRY(blame(call, stack_options_parse(own, stacks), own, "--call-graph",
			  "record.stacks"));
	else if (settings->perf_stacks && settings->wants_stacks &&
		 !streq(settings->perf_stacks, "lbr"))
		TRY(blame(call, stack_options_parse(settings->perf_stacks, stacks),
			  settings->perf_stacks, "-g", "call-graph.record-mode"));
	if (settings->wants_stacks && !settings->stacks && stacks->mode == STACKS_NONE)
		stacks->mode = STACKS_UNWIND;
	if (stacks->mode == STACKS_RAW && !stacks->size)
		stacks->size = (uint32_t)settings->dump_size;
	return NULL;
}

static struct error *complete(const struct invocation *call, struct record_settings *settings)
{
	struct record_options *record = &settings->record;
	TRY(target_find_names(&record->target));
	record->command = call->operands[0] ? call->operands : NULL;
	if (!record->command && target_is_command(&record->target))
		return error_hint(
			error_usage("nothing to record"),
			"give a command, as in `tprof record -- make`, or use -p PID or -a");
	if (record->delay_ms < 0 && !record->control)
		return error_hint(error_usage("with -D -1, nothing would ever start the recording"),
				  "add --control");
	if (!settings->events.len && settings->configured_events)
		vec_push(&settings->events, must_strdup(settings->configured_events));
	if (settings->filter && !settings->events.len)
		return error_hint(error_usage("--filter needs a tracepoint"), "name one with -e");
	if (settings->frequency)
		TRY(blame(call, frequency_parse(settings->frequency, &record->frequency),
			  settings->frequency, "-F", "record.freq"));
	if (settings->ring_size)
		TRY(blame(call, ring_size_parse(settings->ring_size, &record->ring_size),
			  settings->ring_size, "-m", "record.mmap-pages"));
	TRY(choose_stacks(call, settings));
	record->command_line = call->command_line;
	record->events = settings->events;
	record->filter = settings->filter;
	record->period = (uint64_t)settings->period;
	record->compression_level = (uint32_t)settings->compression_level;
	record->build_ids = build_id_modes[settings->build_ids];
	record->cache_cap = (uint64_t)settings->cache_cap;
	record->symbols.cache = call->cache;
	record->symbols.access = ELF_COPIED;
	record->symbols.debuginfod_urls =
		settings->debuginfod && streq(settings->debuginfod, "system")
			? getenv("DEBUGINFOD_URLS")
			: settings->debuginfod;
	expand_folders(&record->symbols.folders);
	record->wants_summary = !settings->quiet;
	return NULL;
}

static void print_summary(const struct record_summary *summary, const char *path)
{
	struct sink out = { .fd = STDERR_FILENO };
	const bool is_piped = streq(path, "-");
	buf_printf(&out.buf, "Recorded %s sample%s to ", human_count(summary->samples).text,
		   plural(summary->samples));
	buf_text(&out.buf, is_piped ? "standard output" : path);
	buf_printf(&out.buf, " (%s).", human_size(summary->bytes).text);
	if (summary->hottest.len) {
		AUTO(columns) struct columns *columns = columns_create();
		buf_str(&out.buf, " The hottest functions, by ");
		buf_text(&out.buf, summary->event_name);
		buf_str(&out.buf, ":\n");
		columns_add(columns, "Self", ALIGN_RIGHT);
		columns_add(columns, "Binary", ALIGN_LEFT);
		columns_add(columns, "Function", ALIGN_LEFT);
		vec_each(function, &summary->hottest) {
			columns_printf(columns, "%6.2f%%",
				       percent_of(function->period, summary->period));
			columns_text(columns, function->dso);
			columns_text(columns, function->name);
		}
		columns_print(columns, &out.buf);
	} else {
		buf_str(&out.buf, " It was too short, or asleep; -F samples more often.\n");
	}
	sink_flush(&out);
	if (summary->hottest.len && !is_piped) {
		buf_shell_word(&out.buf, path);
		console_line("For the rest, run: tprof report%s%s",
			     streq(path, "perf.data") ? "" : " -i ",
			     streq(path, "perf.data") ? "" : buf_cstr(&out.buf));
	}
	vec_free(&out.buf);
}

/* Even a quiet run says what it failed to keep. */
static void print_notes(const note_vec *notes, bool quiet)
{
	vec_each(note, notes)
		if (!quiet || streq(note->kind, "lost-samples") || streq(note->kind, "cache"))
			console_notes(&(note_vec){ note, 1, 1 });
}

static struct error *run(struct invocation *call, void *parsed)
{
	struct record_settings *settings = parsed;
	const struct target *target = &settings->record.target;
	if (target_is_remote(target))
		return run_on_target(call,
				     &(struct remote_request){ target->remote,
							       target_app(target),
							       { "-o", settings->record.output },
							       .fetches_binaries = true,
							       .quiet = settings->quiet });
	AUTO(notes) note_vec notes = { 0 };
	AUTO(recorder) struct recorder *recorder = NULL;
	AUTO(record_summary) struct record_summary summary = { 0 };
	struct health_limits limits = USUAL_HEALTH_LIMITS;
	struct error *error = limits_from_config(call->config, &limits);
	AUTO(str_vec) str_vec members = limits.members;
	TRY(error);
	settings->record.limits = &limits;
	TRY(complete(call, settings));
	TRY(recorder_prepare(&settings->record, &notes, &recorder));
	print_notes(&notes, settings->quiet);
	if (!settings->quiet && !settings->record.command && !settings->record.duration_ns)
		console_line("Recording. Press Ctrl-C to stop.");
	TRY(recorder_run(recorder, &summary, &call->status));
	if (!settings->quiet)
		print_summary(&summary, settings->output_name ? settings->output_name
							      : settings->record.output);
	print_notes(&summary.notes, settings->quiet);
	return NULL;
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a command, running processes or the whole machine",
	.usage = "[OPTIONS] [--] COMMAND ...\n[OPTIONS] -p PIDS | -t TIDS | -a | -C CPUS [-- "
		 "COMMAND ...]",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.wraps_command = true,
	.run = run,
};
