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

static void ignore_samples(struct sample_handler *handler, const struct placed_sample *placed,
			   size_t count)
{
	(void)handler, (void)placed, (void)count;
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
	TRY(session_run(session, &(struct sample_handler){ ignore_samples, NULL }));
	if (session->sample_count)
		*span = session->sampled;
	return NULL;
}

struct error *analysis_prepare(struct analysis *analysis, const struct analysis_settings *settings,
			       const struct invocation *call, const char *path)
{
	struct filter *filter = &analysis->filter;
	struct time_range span = { 0 };
	const char *const named_sources[] = { settings->sources.symfs, settings->sources.kallsyms };
	analysis->options = (struct session_options){ .symbols = settings->sources,
						      .filter = filter,
						      .progress = call->progress,
						      .threads = call->threads };
	analysis->options.symbols.cache = call->cache;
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
}
