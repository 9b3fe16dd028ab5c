#include "output/difference.h"

#include <math.h>

#include "base/text.h"
#include "output/columns.h"
#include "output/json.h"

static double share(const struct difference_view *view, struct cost part, struct cost whole)
{
	return whole.period
		       ? 100 * cost_amount(part, view->weight) / cost_amount(whole, view->weight)
		       : 0;
}

static bool is_shown(const struct difference_view *view, const struct change *change)
{
	const struct change *total = &view->difference->total;
	return MAX(share(view, change->old, total->old), share(view, change->new, total->new)) >=
	       view->percent_limit;
}

static struct short_text amount(const struct difference_view *view, double value)
{
	return (view->counts_time && view->weight == WEIGHT_PERIOD ? human_time : human_count)(
		(uint64_t)MIN(fabs(value), 1e19));
}

static const char *verdict(const struct difference_view *view, const struct change *change)
{
	return change_is_noise(change, view->weight)	 ? "noise"
	       : change_amount(change, view->weight) > 0 ? "slower"
							 : "faster";
}

void write_difference_table(const struct difference_view *view, byte_buf *out)
{
	static const char *const numbers[] = { "Change", "Old", "New", "Old share", "New share" };
	const struct change *total = &view->difference->total;
	AUTO(columns) struct columns *table = columns_create();
	buf_text(out, view->event_name);
	buf_printf(out, ": from %s to %s", amount(view, cost_amount(total->old, view->weight)).text,
		   amount(view, cost_amount(total->new, view->weight)).text);
	if (total->old.period)
		buf_printf(out, ", %+.1f%%", change_percent(total, view->weight));
	buf_printf(out, ": %s\n\n",
		   change_is_noise(total, view->weight) ? "within sampling noise"
							: verdict(view, total));
	array_each(heading, numbers)
		columns_add(table, *heading, ALIGN_RIGHT);
	columns_add(table, "Verdict", ALIGN_LEFT);
	columns_add(table, "Binary", ALIGN_LEFT);
	columns_add(table, "Function", ALIGN_LEFT);
	vec_each(change, &view->difference->functions) {
		const double growth = change_amount(change, view->weight);
		if (!is_shown(view, change))
			continue;
		columns_printf(table, "%c%s", growth < 0 ? '-' : '+', amount(view, growth).text);
		columns_text(table, amount(view, cost_amount(change->old, view->weight)).text);
		columns_text(table, amount(view, cost_amount(change->new, view->weight)).text);
		columns_printf(table, "%.2f%%", share(view, change->old, total->old));
		columns_printf(table, "%.2f%%", share(view, change->new, total->new));
		columns_text(table, verdict(view, change));
		columns_text(table, change->dso);
		columns_text(table, change->symbol);
	}
	columns_print(table, out);
}

static void add_cost(const struct difference_view *view, struct json *json, const char *key,
		     struct cost cost, struct cost whole)
{
	json_open(json, key, '{');
	json_unsigned(json, "samples", cost.samples);
	json_unsigned(json, "period", cost.period);
	json_real(json, "percent", share(view, cost, whole));
	json_close(json, '}');
}

static void add_change(const struct difference_view *view, const struct change *change,
		       struct json *json)
{
	add_cost(view, json, "old", change->old, view->difference->total.old);
	add_cost(view, json, "new", change->new, view->difference->total.new);
	json_real(json, "change_percent", change_percent(change, view->weight));
	json_string(json, "verdict", verdict(view, change));
	json_close(json, '}');
}

void write_difference_json(const struct difference_view *view, const note_vec *notes, byte_buf *out)
{
	struct json json = json_document(out);
	json_string(&json, "event", view->event_name);
	json_open(&json, "total", '{');
	add_change(view, &view->difference->total, &json);
	json_open(&json, "rows", '[');
	vec_each(change, &view->difference->functions) {
		if (!is_shown(view, change))
			continue;
		json_open_row(&json);
		json_string(&json, "dso", change->dso);
		json_string(&json, "symbol", change->symbol);
		add_change(view, change, &json);
	}
	json_close(&json, ']');
	json_end_document(&json, notes);
}
