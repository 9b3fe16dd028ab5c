/* The report that people read. */
#include "base/text.h"
#include "output/call_graph.h"
#include "output/columns.h"

static void write_summary(const struct rows *rows, byte_buf *out)
{
	buf_text(out, rows->event_name);
	buf_printf(out, ": %s", human_count(rows->samples).text);
	if (rows->samples != rows->event.all_samples)
		buf_printf(out, " of %s", human_count(rows->event.all_samples).text);
	buf_printf(out, " sample%s", plural(rows->event.all_samples));
	if (rows->event.counts_time)
		buf_printf(out, ", %s of %s", human_time(rows->period).text,
			   streq(rows->event_name, WAIT_EVENT_NAME) ? "waiting" : "CPU time");
	else if (rows->period != rows->samples)
		buf_printf(out, ", standing for %s events", human_count(rows->period).text);
	if (rows->event.lost)
		buf_printf(out, ", %s lost", human_count(rows->event.lost).text);
	buf_char(out, '\n');
}

static enum tree_direction direction_of(const struct view *view)
{
	if (view->graph.order != ORDER_USUAL)
		return view->graph.order == ORDER_CALLER ? TOWARDS_CALLEES : TOWARDS_CALLERS;
	return view->rows.has_children || view->graph.type == GRAPH_TREE ? TOWARDS_CALLEES
									 : TOWARDS_CALLERS;
}

static void write_legend(const struct view *view, byte_buf *out)
{
	const bool shows_callers = direction_of(view) == TOWARDS_CALLERS;
	if (view->graph.type == GRAPH_TREE) {
		buf_printf(out,
			   "Each function's share includes all that it calls. Below it are %s.\n\n",
			   shows_callers ? "its callers" : "the functions that it calls");
		return;
	}
	buf_str(out,
		view->rows.has_children
			? "Self is the share of a row's own code; Total adds all that it calls."
			: "Self is the share of a row's own code, without what it calls.");
	if (view->graph.type != GRAPH_NONE)
		buf_printf(out, " Below a row are %s.",
			   shows_callers	     ? "its callers"
			   : view->rows.has_children ? "the functions that it calls"
						     : "the calls that lead to it");
	buf_str(out, "\n\n");
}

static void lay_out(const struct view *view, const struct rows *rows, byte_buf *out)
{
	const struct sort_order *order = &view->rows.order;
	AUTO(columns) struct columns *columns = columns_create();
	if (view->rows.has_children)
		columns_add(columns, "Total", ALIGN_RIGHT);
	columns_add(columns, "Self", ALIGN_RIGHT);
	if (view->shows_samples)
		columns_add(columns, "Samples", ALIGN_RIGHT);
	if (view->shows_period)
		columns_add(columns, "Period", ALIGN_RIGHT);
	for (size_t i = 0; i < order->count; i++)
		columns_add(columns, sort_keys[order->keys[i]].heading,
			    sort_keys[order->keys[i]].is_number ? ALIGN_RIGHT : ALIGN_LEFT);
	vec_each(row, &rows->all) {
		if (view->rows.has_children)
			columns_printf(columns, "%6.2f%%",
				       percent_of(row_weight(rows, row), rows->whole));
		columns_printf(columns, "%6.2f%%", percent_of(row_self(rows, row), rows->whole));
		if (view->shows_samples)
			columns_printf(columns, "%" PRIu64, row->samples);
		if (view->shows_period)
			columns_printf(columns, "%" PRIu64, row->period);
		for (size_t i = 0; i < order->count; i++) {
			const uint32_t value = row->values[order->keys[i]];
			if (sort_keys[order->keys[i]].is_number)
				columns_printf(columns, "%" PRId32, (int32_t)value);
			else
				columns_text(columns,
					     profile_string(view->selection.profile, value));
		}
	}
	columns_print(columns, out);
}

static const char *copy_line(const char *line, struct sink *out)
{
	const char *end = strchrnul(line, '\n');
	buf_add(&out->buf, line, (size_t)(end - line));
	buf_char(&out->buf, '\n');
	sink_step(out);
	return *end ? end + 1 : end;
}

enum { GRAPHS_AT_ONCE = 32 };

/* The call graphs of a run of rows, drawn side by side. */
struct graphs {
	struct loop loop;
	const struct view *view;
	const struct rows *rows;
	const struct row *first;
	struct sink texts[GRAPHS_AT_ONCE];
};

static bool has_graph(const struct view *view, const struct rows *rows, const struct row *row)
{
	return view->graph.type == GRAPH_FRACTAL ||
	       (view->graph.type != GRAPH_NONE &&
		percent_of(row_weight(rows, row), rows->whole) >= view->graph.threshold);
}

static void draw_graph(struct loop *loop, size_t index, size_t worker)
{
	enum { GRAPH_INDENT = 9 };
	struct graphs *job = container_of(loop, struct graphs, loop);
	struct sink text = { .fd = -1 };
	AUTO(tree) struct tree tree;
	(void)worker;
	tree_of_row(&tree, job->rows, &job->first[index], direction_of(job->view));
	write_call_graph(&tree, &job->view->graph, job->rows->whole, GRAPH_INDENT, &text);
	job->texts[index] = text;
}

static void write_rows(const struct view *view, const struct rows *rows, struct sink *out)
{
	AUTO(vec) byte_buf lines = { 0 };
	AUTO(team) struct team *team = team_create(rows->samples < 10000 ? 1 : view->threads);
	struct graphs job = { { draw_graph }, view, rows };
	lay_out(view, rows, &lines);
	const char *line = copy_line(buf_cstr(&lines), out);
	for (size_t done = 0; done < rows->all.len; done += GRAPHS_AT_ONCE) {
		const size_t count = MIN(rows->all.len - done, GRAPHS_AT_ONCE);
		size_t with_graphs = 0;
		job.first = &rows->all.at[done];
		while (with_graphs < count && has_graph(view, rows, &job.first[with_graphs]))
			with_graphs++;
		team_run(team, &job.loop, with_graphs);
		for (size_t i = 0; i < count; i++) {
			line = copy_line(line, out);
			buf_add(&out->buf, job.texts[i].buf.at, job.texts[i].buf.len);
			vec_free(&job.texts[i].buf);
		}
	}
}

void write_table(const struct view *view, struct sink *out)
{
	bool is_first = true;
	for (struct selection selection = view_before_events(view, true);
	     view_next_event(view, &selection);) {
		AUTO(rows) struct rows rows;
		rows_build(&rows, &selection, &view->rows);
		if (!rows.event.all_samples)
			continue;
		if (!is_first)
			buf_char(&out->buf, '\n');
		write_summary(&rows, &out->buf);
		if (!rows.all.len)
			continue;
		if (is_first)
			write_legend(view, &out->buf);
		is_first = false;
		if (view->graph.type != GRAPH_TREE) {
			write_rows(view, &rows, out);
			continue;
		}
		AUTO(tree) struct tree tree;
		tree_of_selection(&tree, &selection, direction_of(view));
		write_call_graph(&tree, &view->graph, rows.whole, 0, out);
	}
}
