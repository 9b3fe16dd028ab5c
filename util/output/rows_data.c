/* A report's rows for programs: JSON and CSV. */
#include "base/text.h"
#include "output/json.h"
#include "output/view.h"

static void add_json_row(struct json *json, const struct rows *rows, const struct row *row)
{
	const struct sort_order *order = &rows->options->order;
	json_open_row(json);
	for (size_t i = 0; i < order->count; i++) {
		const struct sort_key_info *key = &sort_keys[order->keys[i]];
		const uint32_t value = row->values[order->keys[i]];
		if (key->is_number)
			json_signed(json, key->name, (int32_t)value);
		else
			json_string(json, key->name,
				    profile_string(rows->selection->profile, value));
	}
	json_unsigned(json, "samples", row->samples);
	json_unsigned(json, "period", row->period);
	if (rows->options->has_children) {
		json_unsigned(json, "children_samples", row->children_samples);
		json_unsigned(json, "children_period", row->children_period);
	}
	json_close(json, '}');
}

void write_json(const struct view *view, struct sink *out)
{
	struct json json = json_document(&out->buf);
	json_open(&json, "events", '[');
	for (struct selection selection = view_before_events(view, false);
	     view_next_event(view, &selection);) {
		AUTO(rows) struct rows rows;
		rows_build(&rows, &selection, &view->rows);
		json_open_row(&json);
		json_string(&json, "name", rows.event_name);
		json_unsigned(&json, "samples", rows.samples);
		json_unsigned(&json, "period", rows.period);
		json_unsigned(&json, "lost", rows.event.lost);
		json_open(&json, "rows", '[');
		vec_each(row, &rows.all) {
			add_json_row(&json, &rows, row);
			sink_step(out);
		}
		json_close(&json, ']');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end_document(&json, &view->selection.profile->notes);
}

void buf_csv_cell(byte_buf *out, const char *text)
{
	AUTO(vec) byte_buf escaped = { 0 };
	const char first = text[strspn(text, " ")];
	if (first && strchr("=+-@", first))
		buf_char(&escaped, '\'');
	buf_text(&escaped, text);
	const bool needs_quotes = strpbrk(buf_cstr(&escaped), ",;\"");
	buf_fill(out, '"', needs_quotes);
	vec_each(c, &escaped)
		buf_fill(out, *c, *c == '"' ? 2 : 1);
	buf_fill(out, '"', needs_quotes);
}

static void add_csv_row(byte_buf *out, const struct rows *rows, const struct row *row)
{
	const struct sort_order *order = &rows->options->order;
	buf_csv_cell(out, rows->event_name);
	for (size_t i = 0; i < order->count; i++) {
		buf_char(out, ',');
		if (sort_keys[order->keys[i]].is_number)
			buf_signed(out, (int32_t)row->values[order->keys[i]], 0);
		else
			buf_csv_cell(out, profile_string(rows->selection->profile,
							 row->values[order->keys[i]]));
	}
	buf_printf(out, ",%" PRIu64 ",%" PRIu64 ",%.2f", row->samples, row->period,
		   percent_of(row_self(rows, row), rows->whole));
	if (rows->options->has_children)
		buf_printf(out, ",%" PRIu64 ",%" PRIu64 ",%.2f", row->children_samples,
			   row->children_period, percent_of(row_weight(rows, row), rows->whole));
	buf_char(out, '\n');
}

void write_csv(const struct view *view, struct sink *out)
{
	buf_str(&out->buf, "event");
	for (size_t i = 0; i < view->rows.order.count; i++)
		buf_printf(&out->buf, ",%s", sort_keys[view->rows.order.keys[i]].name);
	buf_printf(&out->buf, ",samples,period,percent%s\n",
		   view->rows.has_children ? ",children_samples,children_period,children_percent"
					   : "");
	for (struct selection selection = view_before_events(view, false);
	     view_next_event(view, &selection);) {
		AUTO(rows) struct rows rows;
		rows_build(&rows, &selection, &view->rows);
		vec_each(row, &rows.all) {
			add_csv_row(&out->buf, &rows, row);
			sink_step(out);
		}
	}
}
