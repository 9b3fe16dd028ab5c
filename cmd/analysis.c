#include "cmd/analysis.h"

#include <errno.h>

#define OPTIONS_STRUCT struct analysis_settings
const struct option filter_options[] = {
	OPT_GROUP("Filters (each takes a list, with commas)"),
	OPT_STRING('e', "event", event, "EVENT", "only this one event"),
	OPT_REPEATED('c', "comms", comms, "NAMES", "only these commands"),
	OPT_RANGES(0, "pid", pids, "PIDS", "only these processes"),
	OPT_RANGES(0, "tid", tids, "TIDS", "only these threads"),
	OPT_REPEATED('d', "dsos", dsos, "NAMES", "only these binaries"),
	OPT_REPEATED('S', "symbols", symbols, "NAMES", "only these functions"),
	OPT_RANGES('C', "cpu", cpus, "CPUS", "only these CPUs"),
	OPT_STRING(0, "time", times, "RANGE",
		   "only START,END in seconds, or a part such as 20%-50%"),
	OPT_END,
};

const struct option symbol_source_options[] = {
	OPT_GROUP("Symbols"),
	OPT_STRING(0, "symfs", sources.symfs, "DIR", "a copy of the recorded machine's files"),
	OPT_STRING(0, "kallsyms", sources.kallsyms, "FILE", "a copy of its /proc/kallsyms"),
	OPT_STRING('k', "vmlinux", sources.vmlinux, "FILE", "its kernel, with symbols"),
	OPT_LIST(0, "symbol-path", sources.folders, "DIRS",
		 "folders of local builds or Breakpad stores", .key = "symbols.path"),
	OPT_LIST(0, "symbol-server", sources.breakpad_servers, "URLS", "Breakpad servers",
		 .key = "symbols.server"),
	OPT_END,
};

/* A name can have commas of its own, as in pair<int, int>, so the whole of each item counts too. */
static void add_names(str_vec *names, const str_vec *lists)
{
	vec_each(list, lists) {
		vec_push(names, must_strdup(*list));
		str_vec_split(names, *list, ",");
	}
}

void expand_folders(str_vec *folders)
{
	AUTO(str_vec) str_vec typed = { 0 };
	const char *home = getenv("HOME");
	vec_each(list, folders)
		str_vec_split(&typed, *list, ":");
	str_vec_cleanup(folders);
	vec_each(folder, &typed)
		vec_push(folders, home && after_prefix(*folder, "~/")
					  ? must_asprintf("%s%s", home, *folder + 1)
					  : TAKE(*folder));
}

static struct error *measure_span(const char *path, struct time_range *span)
{
	const struct session_options options = { .skips_callers = true, .threads = 1 };
	AUTO(session) struct session *session = NULL;
	struct stat status;
	if (streq(path, "-") || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
		return error_hint(
			error_usage("option --time: a pipe's length is not known in advance"),
			"give the range in seconds, or save the recording to a file");
	TRY(session_open(path, &options, &session));
	*span = session->recording->sampled;
	if (span->end)
		return NULL;
	TRY(session_run(session, NULL));
	if (session->sample_count)
		*span = session->sampled;
	return NULL;
}

struct error *analysis_prepare(struct analysis *analysis, const struct analysis_settings *settings,
			       const struct invocation *call, const char *path)
{
	struct filter *filter = &analysis->filter;
	struct time_range span = { 0 };
	const char *const named_sources[] = { settings->sources.symfs, settings->sources.kallsyms,
					      settings->sources.vmlinux };
	analysis->options = (struct session_options){ .symbols = settings->sources,
						      .filter = filter,
						      .progress = call->progress,
						      .threads = call->threads };
	struct symbol_options *symbols = &analysis->options.symbols;
	symbols->cache = call->cache;
	symbols->debuginfod_urls = getenv("DEBUGINFOD_URLS");
	symbols->folders = symbols->breakpad_servers = (str_vec){ 0 };
	vec_each(folder, &settings->sources.folders)
		vec_push(&symbols->folders, must_strdup(*folder));
	expand_folders(&symbols->folders);
	vec_each(urls, &settings->sources.breakpad_servers)
		str_vec_split(&symbols->breakpad_servers, *urls, " ");
	array_each(source, named_sources)
		if (*source && access(*source, R_OK) != 0)
			return error_system(errno, "cannot read %s", *source);
	add_names(&filter->comms, &settings->comms);
	add_names(&filter->dsos, &settings->dsos);
	add_names(&filter->symbols, &settings->symbols);
	vec_append(&filter->pids, settings->pids.at, settings->pids.len);
	vec_append(&filter->tids, settings->tids.at, settings->tids.len);
	vec_append(&filter->cpus, settings->cpus.at, settings->cpus.len);
	if (!settings->times)
		return NULL;
	if (time_ranges_are_relative(settings->times))
		TRY(measure_span(path, &span));
	return filter_add_times(filter, settings->times, span);
}

void analysis_cleanup(struct analysis *analysis)
{
	filter_cleanup(&analysis->filter);
	str_vec_cleanup(&analysis->options.symbols.folders);
	str_vec_cleanup(&analysis->options.symbols.breakpad_servers);
}
