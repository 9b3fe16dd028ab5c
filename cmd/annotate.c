#include "cmd/annotate.h"

#include "cmd/output.h"
#include "output/listing.h"

struct annotate_settings {
	struct analysis_settings analysis;
	const char *input, *output;
	int format;
	bool is_stdio, quiet;
};

#define OPTIONS_STRUCT struct annotate_settings
static const struct option options[] = {
	OPT_GROUP("Input and output"),
	OPT_STRING('i', "input", input, "FILE", "default: perf.data; - is standard input"),
	OPT_STRING('o', "output", output, "FILE", "default: standard output"),
	OPT_CHOICE(0, "format", format, "FORMAT", "text (default) or json",
		   .choices = (const char *const[]){ "text", "json", NULL }),
	OPT_FLAG(0, "stdio", is_stdio, "print the listing, as it does anyway"),
	OPT_FLAG('q', "quiet", quiet, "print no notes"),
	OPT_INCLUDE(filter_options, analysis),
	OPT_INCLUDE(symbol_source_options, analysis),
	OPT_END,
};

static const struct annotate_settings defaults = { .input = "perf.data" };

struct error *annotate_recording(const struct invocation *call,
				 const struct analysis_settings *settings, const char *path,
				 const char *symbol, bool is_json, byte_buf *text, note_vec *notes)
{
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(session) struct session *session = NULL;
	AUTO(annotation) struct annotation annotation = { 0 };
	TRY(analysis_prepare(&analysis, settings, call, path));
	analysis.options.symbols.needs_lines = true;
	analysis.options.skips_callers = true;
	TRY(session_open(path, &analysis.options, &session));
	TRY(annotation_build(&annotation, session, symbol, settings->event));
	(is_json ? write_listing_json : write_listing)(&annotation, text);
	notes_copy(notes, &annotation.notes);
	return NULL;
}

static struct error *run(struct invocation *call, void *parsed)
{
	const struct annotate_settings *settings = parsed;
	AUTO(output) struct output output = NO_OUTPUT;
	AUTO(vec) byte_buf text = { 0 };
	AUTO(notes) note_vec notes = { 0 };
	if (!call->operands[0] || call->operands[1])
		return error_hint(error_usage("annotate takes one function"),
				  "name it as `tprof report` does, in quotes if it has spaces");
	TRY(annotate_recording(call, &settings->analysis, settings->input, call->operands[0],
			       settings->format, &text, &notes));
	if (!settings->output)
		page_output(call);
	TRY(output_open(&output, settings->output, settings->input));
	buf_add(&output.sink.buf, text.at, text.len);
	TRY(output_finish(&output));
	if (!settings->quiet)
		console_notes(&notes);
	return NULL;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show the cost of a function's source lines and instructions",
	.usage = "[OPTIONS] SYMBOL",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
