#include "base/parallel.h"
#include "cmd/analysis.h"
#include "cmd/output.h"
#include "output/difference.h"
#include "output/folded.h"
#include "output/view.h"

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_FOLDED, FORMAT_HTML };

struct diff_settings {
	struct analysis_settings analysis;
	const char *output;
	double fail_above, percent_limit;
	int format, weight;
	bool quiet, no_inline;
};

#define OPTIONS_STRUCT struct diff_settings
static const struct option options[] = {
	OPT_GROUP("Output"),
	OPT_STRING('o', "output", output, "FILE", "default: standard output"),
	OPT_CHOICE(0, "format", format, "FORMAT",
		   "table (default), json, html, or folded with both weights",
		   .choices = (const char *const[]){ "table", "json", "folded", "html", NULL }),
	OPT_PERCENT(0, "fail-above", fail_above, "PERCENT",
		    "exit 3 if the total grew by more, beyond noise"),
	OPT_PERCENT(0, "percent-limit", percent_limit, "PERCENT",
		    "hide what has a smaller share on both sides"),
	OPT_CHOICE(0, "weight", weight, "WEIGHT", "period (default) or samples",
		   .choices = (const char *const[]){ "period", "samples", NULL }),
	OPT_FLAG(0, "no-inline", no_inline, "leave inlined functions out of stacks"),
	OPT_FLAG('q', "quiet", quiet, "print no notes"),
	OPT_INCLUDE(filter_options, analysis),
	OPT_INCLUDE(symbol_source_options, analysis),
	OPT_END,
};

static const struct diff_settings defaults = { .fail_above = -1 };

struct side {
	struct task task;
	const struct diff_settings *settings;
	const char *path;
	struct analysis analysis;
	struct profile profile;
	struct selection selection;
	struct profile_event event;
	char *event_name;
	struct error *error;
};

static void side_cleanup(struct side *side)
{
	analysis_cleanup(&side->analysis);
	profile_cleanup(&side->profile);
	free(side->event_name);
	error_free(side->error);
}

static struct error *read_side(struct side *side)
{
	const struct diff_settings *settings = side->settings;
	AUTO(session) struct session *session = NULL;
	side->analysis.options.skips_unwinding = settings->format < FORMAT_FOLDED;
	TRY(session_open(side->path, &side->analysis.options, &session));
	return profile_add_session(&side->profile, session,
				   settings->format < FORMAT_FOLDED
					   ? 0
					   : DETAIL_CALLERS |
						     (settings->no_inline ? 0 : DETAIL_INLINES));
}

static void load(struct task *task)
{
	struct side *side = container_of(task, struct side, task);
	side->error = read_side(side);
}

static struct error *prepare(struct side *side, const struct invocation *call)
{
	if (side->settings->output)
		TRY(refuse_to_overwrite(side->settings->output, side->path));
	return analysis_prepare(&side->analysis, &side->settings->analysis, call, side->path);
}

static struct error *choose_event(struct side *side, const char *name)
{
	side->selection = (struct selection){ .profile = &side->profile,
					      .joins_core_types = true,
					      .filter = &side->analysis.filter };
	struct error *error = profile_pick_event(&side->profile, name, &side->selection.event);
	if (error)
		return error_context(error, "%s", side->path);
	if (side->selection.event != NO_ID)
		side->event = selection_event(&side->selection, &side->event_name);
	return side->event.all_samples
		       ? NULL
		       : error_hint(error_new("%s has no samples to compare", side->path),
				    "record a longer run, or loosen the filters");
}

static struct error *choose_events(struct side *old, struct side *new)
{
	const char *wanted = old->settings->analysis.event;
	TRY(choose_event(old, wanted));
	const bool is_shared = !error_discard(
		profile_pick_event(&new->profile, old->event_name, &(uint32_t){ 0 }));
	TRY(choose_event(new, is_shared ? old->event_name : wanted));
	if (streq(old->event_name, new->event_name))
		return NULL;
	return error_hint(error_new("%s counts %s, and %s counts %s", old->path, old->event_name,
				    new->path, new->event_name),
			  "record both with the same -e, and as the same user");
}

static void gather_notes(const struct side *side, note_vec *notes)
{
	vec_each(note, &side->profile.notes) {
		note_add(notes, note->kind, "%s: %s", side->path, note->message);
		if (note->hint)
			note_hint(notes, "%s", note->hint);
	}
}

static struct error *show(struct invocation *call, const struct side *old, const struct side *new)
{
	const struct diff_settings *settings = new->settings;
	AUTO(difference) struct difference difference = { 0 };
	AUTO(folded) struct folded folded = { 0 };
	AUTO(notes) note_vec notes = { 0 };
	AUTO(output) struct output output = NO_OUTPUT;
	const struct difference_view view = { &difference, new->event_name, new->profile.weight,
					      new->event.counts_time, settings->percent_limit };
	difference_build(&difference, &old->selection, &new->selection);
	gather_notes(old, &notes);
	gather_notes(new, &notes);
	if (!settings->output)
		page_output(call);
	TRY(output_open(&output, settings->output, NULL));
	if (settings->format == FORMAT_FOLDED) {
		folded_add(&folded, &old->selection, 0);
		folded_add(&folded, &new->selection, 1);
		folded_write(&folded, 2, &output.sink);
	} else if (settings->format == FORMAT_HTML) {
		write_html_difference(&old->selection, &new->selection, &notes, &output.sink.buf);
	} else if (settings->format == FORMAT_JSON) {
		write_difference_json(&view, &notes, &output.sink.buf);
	} else {
		write_difference_table(&view, &output.sink.buf);
	}
	TRY(output_finish(&output));
	if (!settings->quiet)
		console_notes(&notes);
	const double growth = change_percent(&difference.total, view.weight);
	if (settings->fail_above >= 0 && growth > settings->fail_above &&
	    !change_is_noise(&difference.total, view.weight)) {
		console_line("The total grew by %.1f%%, which is over the limit of %g%%.", growth,
			     settings->fail_above);
		call->status = STATUS_GATE_TRIPPED;
	}
	return NULL;
}

static struct error *run(struct invocation *call, void *parsed)
{
	const struct diff_settings *settings = parsed;
	char **paths = call->operands;
	if (paths[0] && (!paths[1] || paths[2]))
		return error_hint(
			error_usage("diff takes two recordings"),
			"as in `tprof diff OLD NEW`; the default is perf.data.old and perf.data");
	AUTO(side)
	struct side old = { .task = { load },
			    .settings = settings,
			    .path = paths[0] ? paths[0] : "perf.data.old" };
	AUTO(side)
	struct side new = { .task = { load },
			    .settings = settings,
			    .path = paths[0] ? paths[1] : "perf.data" };
	profile_init(&old.profile, (enum weight)settings->weight);
	profile_init(&new.profile, (enum weight)settings->weight);
	TRY(prepare(&old, call));
	TRY(prepare(&new, call));
	old.analysis.options.progress = NULL;
	const int code = task_start(&old.task);
	if (code)
		return error_system(code, "cannot start a thread");
	load(&new.task);
	task_join(&old.task);
	TRY(TAKE(old.error));
	TRY(TAKE(new.error));
	TRY(choose_events(&old, &new));
	profiles_align(&old.profile, &new.profile);
	return show(call, &old, &new);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show what got slower and faster between two recordings",
	.usage = "[OPTIONS] [OLD NEW]",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
