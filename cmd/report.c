#include "base/parse.h"
#include "cmd/annotate.h"
#include "cmd/output.h"
#include "output/browser.h"
#include "output/view.h"

struct report_settings {
	struct analysis_settings analysis;
	str_vec inputs;
	const char *output, *sort, *graph;
	const char *graph_type, *graph_order;
	double percent_limit, graph_threshold;
	int64_t graph_line_limit;
	int format, weight, percentage;
	bool is_stdio, is_tui, has_children, shows_samples, shows_period, shows_header, only_header,
		quiet, no_inline;
};

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED,
	FORMAT_HTML,
	FORMAT_SVG,
	FORMAT_PPROF,
	FORMAT_FIREFOX,
	FORMAT_SPEEDSCOPE,
	FORMAT_BROWSER
};
enum { BY_THREAD = DETAIL_CALLERS | DETAIL_PID | DETAIL_TID };
static const char *const format_names[] = { "table", "json",  "csv",	 "folded",     "html",
					    "svg",   "pprof", "firefox", "speedscope", NULL };

static const struct format_traits {
	void (*write)(const struct view *view, struct sink *out);
	unsigned details;
} formats[] = {
	[FORMAT_TABLE] = { write_table, 0 },
	[FORMAT_JSON] = { write_json, 0 },
	[FORMAT_CSV] = { write_csv, 0 },
	[FORMAT_FOLDED] = { write_folded, DETAIL_CALLERS },
	[FORMAT_HTML] = { write_html, BY_THREAD | DETAIL_TIMELINE },
	[FORMAT_SVG] = { write_svg, DETAIL_CALLERS },
	[FORMAT_PPROF] = { write_pprof, BY_THREAD },
	[FORMAT_FIREFOX] = { write_firefox, BY_THREAD | DETAIL_TIMELINE },
	[FORMAT_SPEEDSCOPE] = { write_speedscope, BY_THREAD | DETAIL_TIMELINE },
	[FORMAT_BROWSER] = { NULL, BY_THREAD },
};

#define OPTIONS_STRUCT struct report_settings
static const struct option options[] = {
	OPT_GROUP("Input and output"),
	OPT_REPEATED('i', "input", inputs, "FILE",
		     "default: perf.data; - is standard input; several are merged"),
	OPT_STRING('o', "output", output, "FILE", "default: standard output"),
	OPT_CHOICE(0, "format", format, "FORMAT",
		   "table, json, csv, folded, html, svg, pprof, firefox or speedscope",
		   .choices = format_names),
	OPT_FLAG(0, "stdio", is_stdio, "print the table, as it does anyway into a file or a pipe"),
	OPT_FLAG(0, "tui", is_tui, "open the browser, as it does anyway on a terminal"),
	OPT_FLAG(0, "header", shows_header, "start with where and how it was recorded"),
	OPT_FLAG(0, "header-only", only_header, "print only that"),
	OPT_FLAG('q', "quiet", quiet, "print no notes"),
	OPT_GROUP("View"),
	OPT_STRING('s', "sort", sort, "KEYS",
		   "of comm, pid, tid, dso, symbol, cpu, srcline and trace",
		   .key = "report.sort_order"),
	OPT_FLAG(0, "children", has_children, "add what each function calls to its share",
		 .key = "report.children"),
	OPT_STRING('g', "call-graph", graph, "TYPE",
		   "call trees: graph (default), tree, fractal, flat or folded", .implied = "",
		   .may_detach = true),
	OPT_STRING(0, NULL, graph_type, "TYPE", "", .key = "call-graph.print-type"),
	OPT_STRING(0, NULL, graph_order, "ORDER", "", .key = "call-graph.order"),
	OPT_PERCENT(0, NULL, graph_threshold, "PERCENT", "", .key = "call-graph.threshold"),
	OPT_INTEGER(0, NULL, graph_line_limit, "N", "", .key = "call-graph.print-limit"),
	OPT_PERCENT(0, "percent-limit", percent_limit, "PERCENT", "hide what has a smaller share",
		    .key = "report.percent-limit"),
	OPT_FLAG('n', "show-nr-samples", shows_samples, "add a column of sample counts",
		 .key = "report.show-nr-samples"),
	OPT_FLAG(0, "show-total-period", shows_period, "add a column of event counts"),
	OPT_CHOICE(0, "weight", weight, "WEIGHT", "period (default) or samples",
		   .choices = (const char *const[]){ "period", "samples", NULL },
		   .key = "report.weight"),
	OPT_CHOICE(0, "percentage", percentage, "BASE",
		   "absolute (default), or relative to what the filters keep",
		   .choices = (const char *const[]){ "absolute", "relative", NULL }),
	OPT_FLAG(0, "no-inline", no_inline, "leave out inlined functions"),
	OPT_INCLUDE(filter_options, analysis),
	OPT_INCLUDE(symbol_source_options, analysis),
	OPT_END,
};

static const struct report_settings defaults = { .graph_threshold = -1, .format = -1 };

static struct error *choose_graph(const struct report_settings *settings,
				  struct graph_options *graph)
{
	const double usual_threshold = 0.5;
	if (!settings->graph)
		return NULL;
	*graph = (struct graph_options){ .type = GRAPH_ABSOLUTE,
					 .line_limit = (size_t)settings->graph_line_limit,
					 .threshold = settings->percent_limit > 0
							      ? settings->percent_limit
						      : settings->graph_threshold >= 0
							      ? settings->graph_threshold
							      : usual_threshold };
	if (settings->graph_type)
		TRY(graph_options_parse(settings->graph_type, graph));
	if (settings->graph_order)
		TRY(graph_options_parse(settings->graph_order, graph));
	return graph_options_parse(settings->graph, graph);
}

static struct error *choose_view(const struct invocation *call,
				 const struct report_settings *settings, struct view *view)
{
	const char *configured_sort = NULL;
	*view = (struct view){ .rows = { .has_children = settings->has_children,
					 .is_relative = settings->percentage,
					 .percent_limit = settings->percent_limit },
			       .event_was_named = settings->analysis.event != NULL,
			       .shows_samples = settings->shows_samples,
			       .shows_period = settings->shows_period,
			       .threads = call->threads };
	TRY(config_get(call->config, "report.sort_order", &configured_sort));
	struct error *error =
		sort_order_parse(settings->sort ? settings->sort : "", &view->rows.order);
	if (error)
		return settings->sort == configured_sort
			       ? config_blame(call->config, "report.sort_order", error)
			       : error;
	TRY(choose_graph(settings, &view->graph));
	view->rows.keeps_occurrences =
		view->graph.type != GRAPH_NONE && view->graph.type != GRAPH_TREE;
	return NULL;
}

static unsigned details_for(const struct report_settings *settings, const struct view *view)
{
	const bool needs_callers = view->rows.has_children || view->graph.type != GRAPH_NONE;
	const unsigned details = formats[settings->format].details |
				 sort_order_details(&view->rows.order) |
				 (needs_callers ? DETAIL_CALLERS : 0);
	return details | (details & DETAIL_CALLERS && !settings->no_inline ? DETAIL_INLINES : 0);
}

/* Leaves the recording's filter in `analysis`, and adds to `headers` if that is not NULL. */
static struct error *add_recording(const struct invocation *call,
				   const struct report_settings *settings, const struct view *view,
				   const char *path, struct analysis *analysis,
				   struct profile *profile, byte_buf *headers)
{
	AUTO(session) struct session *session = NULL;
	if (settings->output)
		TRY(refuse_to_overwrite(settings->output, path));
	analysis_cleanup(analysis);
	*analysis = (struct analysis){ 0 };
	TRY(analysis_prepare(analysis, &settings->analysis, call, path));
	analysis->options.symbols.needs_lines = sort_order_has(&view->rows.order, SORT_SRCLINE);
	analysis->options.skips_callers = settings->only_header;
	analysis->options.skips_unwinding = !(details_for(settings, view) & DETAIL_CALLERS);
	TRY(session_open(path, &analysis->options, &session));
	if (!settings->only_header)
		TRY(profile_add_session(profile, session, details_for(settings, view)));
	else if (!reader_has_whole_header(session->reader))
		TRY(session_run(session, NULL));
	if (headers)
		write_header(session->recording, &session->sampled, headers);
	return NULL;
}

/* Options that shape the table ask for the table. */
static struct error *choose_format(struct report_settings *settings)
{
	const char *terminal = getenv("TERM");
	const bool has_terminal = !settings->output && isatty(STDOUT_FILENO);
	const bool wants_table = settings->is_stdio || settings->sort || settings->graph ||
				 settings->shows_header || settings->only_header ||
				 settings->shows_period || settings->shows_samples;
	if (settings->is_tui && (!has_terminal || settings->format >= 0))
		return error_usage("--tui needs a terminal, and takes no --format or -o");
	if (settings->format == FORMAT_PPROF && has_terminal)
		return error_hint(error_usage("pprof is a binary format"), "name a file with -o");
	if (settings->format < 0)
		settings->format =
			settings->is_tui || (has_terminal && !wants_table && terminal &&
					     !streq(terminal, "dumb") && isatty(STDIN_FILENO))
				? FORMAT_BROWSER
				: FORMAT_TABLE;
	return NULL;
}

struct rereader {
	struct annotator annotator;
	const struct invocation *call;
	const struct report_settings *settings;
};

static struct error *annotate(struct annotator *annotator, const char *symbol, const char *dso,
			      const char *event, byte_buf *text)
{
	const struct rereader *rereader = container_of(annotator, struct rereader, annotator);
	const str_vec *inputs = &rereader->settings->inputs;
	struct analysis_settings settings = rereader->settings->analysis;
	struct invocation silent = *rereader->call;
	AUTO(heap) char *binary = must_strdup(dso);
	AUTO(notes) note_vec notes = { 0 };
	AUTO(vec) byte_buf listing = { 0 };
	struct stat status;
	if (inputs->len > 1 || stat(inputs->at[0], &status) != 0 || S_ISFIFO(status.st_mode))
		return error_new("annotation needs a single recording, in a file");
	settings.dsos = (str_vec){ &binary, 1, 1 };
	settings.event = event;
	silent.progress = NULL;
	TRY(annotate_recording(&silent, &settings, inputs->at[0], symbol, false, &listing, &notes));
	buf_notes(text, &notes);
	buf_add(text, listing.at, listing.len);
	return NULL;
}

static struct error *run(struct invocation *call, void *parsed)
{
	struct report_settings *settings = parsed;
	TRY(choose_format(settings));
	const bool has_headers = settings->only_header ||
				 (settings->shows_header && settings->format == FORMAT_TABLE);
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(vec) byte_buf headers = { 0 };
	AUTO(output) struct output output = NO_OUTPUT;
	AUTO(profile) struct profile profile;
	struct view view;

	profile_init(&profile, (enum weight)settings->weight);
	if (call->operands[0])
		return error_hint(expect_no_operands(call),
				  "name a recording with -i, or a function with --symbols");
	TRY(choose_view(call, settings, &view));
	if (!settings->inputs.len)
		vec_push(&settings->inputs, must_strdup("perf.data"));
	vec_each(path, &settings->inputs)
		TRY(add_recording(call, settings, &view, *path, &analysis, &profile,
				  has_headers ? &headers : NULL));
	view.selection = (struct selection){ .profile = &profile,
					     .joins_core_types = true,
					     .filter = &analysis.filter };
	TRY(profile_pick_event(&profile, settings->analysis.event, &view.selection.event));

	if (settings->format == FORMAT_BROWSER && profile.entries.len)
		return browse(&view, &(struct rereader){ { annotate }, call, settings }.annotator);
	settings->format = settings->format == FORMAT_BROWSER ? FORMAT_TABLE : settings->format;
	if (!settings->output)
		page_output(call);
	TRY(output_open(&output, settings->output, NULL));
	buf_add(&output.sink.buf, headers.at, headers.len);
	if (!settings->only_header)
		formats[settings->format].write(&view, &output.sink);
	TRY(output_finish(&output));
	if (!settings->quiet && !settings->only_header && !output.sink.failure)
		console_notes(&profile.notes);
	return NULL;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where a recording's time went",
	.usage = "[OPTIONS]",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
