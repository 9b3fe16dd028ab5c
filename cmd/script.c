#include "output/script.h"
#include "cmd/analysis.h"
#include "cmd/output.h"
#include "output/view.h"

struct script_settings {
	struct analysis_settings analysis;
	struct script_options script;
	const char *input, *output;
	str_vec fields;
	int64_t max_stack;
	int format;
	bool shows_header;
};

#define OPTIONS_STRUCT struct script_settings
static const struct option options[] = {
	OPT_GROUP("Input and output"),
	OPT_STRING('i', "input", input, "FILE", "default: perf.data; - is standard input"),
	OPT_STRING('o', "output", output, "FILE", "default: standard output"),
	OPT_CHOICE(0, "format", format, "FORMAT", "text (default), or json with one object a line",
		   .choices = (const char *const[]){ "text", "json", NULL }),
	OPT_REPEATED('F', "fields", fields, "FIELDS",
		     "of comm, pid, tid, cpu, time, period, event, trace, addr, ip, sym, symoff, "
		     "dso and srcline; +FIELD and -FIELD adjust"),
	OPT_FLAG('G', "hide-call-graph", script.hides_callers, "print only the sampled address"),
	OPT_INTEGER(0, "max-stack", max_stack, "N", "print at most N frames", .least = 1),
	OPT_FLAG(0, "ns", script.shows_nanoseconds, "print times to the nanosecond"),
	OPT_FLAG(0, "header", shows_header, "start with where and how it was recorded"),
	OPT_FLAG(0, "no-inline", script.hides_inlines, "leave out inlined functions"),
	OPT_INCLUDE(filter_options, analysis),
	OPT_INCLUDE(symbol_source_options, analysis),
	OPT_END,
};

static const struct script_settings defaults = { .input = "perf.data" };

static struct error *run(struct invocation *call, void *parsed)
{
	struct script_settings *settings = parsed;
	const char *path = settings->input;
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(session) struct session *session = NULL;
	AUTO(output) struct output output = NO_OUTPUT;
	if (call->operands[0])
		return error_hint(expect_no_operands(call),
				  "name a recording with -i; to run a program on the samples, pipe "
				  "in --format json");
	vec_each(fields, &settings->fields)
		TRY(script_fields_parse(*fields, &settings->script));
	settings->script.is_json = settings->format;
	settings->script.max_stack = (size_t)settings->max_stack;
	settings->script.event = settings->analysis.event;
	TRY(analysis_prepare(&analysis, &settings->analysis, call, path));
	analysis.options.skips_callers = settings->script.hides_callers;
	analysis.options.keeps_unmapped_callers = true;
	if (!settings->output && isatty(STDOUT_FILENO))
		analysis.options.progress = NULL;
	TRY(session_open(path, &analysis.options, &session));
	if (!settings->output)
		page_output(call);
	TRY(output_open(&output, settings->output, path));
	if (settings->shows_header && !settings->script.is_json)
		write_header(session->recording, &session->sampled, &output.sink.buf);
	AUTO(error) struct error *error = write_script(session, &settings->script, &output.sink);
	TRY(output_finish(&output));
	if (output.sink.failure)
		return NULL;
	console_notes(&session->notes);
	return TAKE(error);
}

const struct command script_command = {
	.name = "script",
	.summary = "Print every sample, in time order",
	.usage = "[OPTIONS]",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
