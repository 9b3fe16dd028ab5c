/* Counts for people. */
#include <math.h>

#include "base/text.h"
#include "output/columns.h"
#include "output/counts.h"

static struct short_text shown(const struct metric *metric, double value)
{
	const double ns_per_unit = streq(metric->unit, "s")	 ? 1e9
				   : streq(metric->unit, "msec") ? 1e6
				   : streq(metric->unit, "ns")	 ? 1
								 : 0;
	if (ns_per_unit > 0) {
		struct short_text time;
		const double ns = value * ns_per_unit;
		snprintf(time.text, sizeof(time.text), ns < 1e9 ? "%.3f ms" : "%.3f s",
			 ns / (ns < 1e9 ? 1e6 : 1e9));
		return time;
	}
	return streq(metric->unit, "bytes") ? human_size((uint64_t)value)
					    : human_count((uint64_t)round(value));
}

static void add_remarks(const struct results *results, const struct series *series,
			const struct metric *metric, byte_buf *out)
{
	static const struct {
		const char *metric, *base, *meaning;
		double factor;
	} ratios[] = { { "task-clock", ELAPSED_METRIC, " CPUs busy", 1e-3 },
		       { "instructions", "cycles", " for each cycle", 1 },
		       { "stalled-cycles-frontend", "cycles", "% of cycles", 100 },
		       { "branch-misses", "branches", "% of branches", 100 } };
	array_each(ratio, ratios) {
		const struct metric *base = streq(ratio->metric, metric->name)
						    ? series_find(series, ratio->base)
						    : NULL;
		if (base && base->samples.len && metric_summary(results, base).mean > 0)
			buf_printf(out, "%.2f%s; ",
				   ratio->factor * metric_summary(results, metric).mean /
					   metric_summary(results, base).mean,
				   ratio->meaning);
	}
	if (metric->is_user_only)
		buf_str(out, "user code only; ");
	if (metric_running_percent(metric) < 99.995)
		buf_printf(out, "scaled from %.1f%% of the time; ", metric_running_percent(metric));
	out->len -= MIN(out->len, (size_t)2);
}

static void add_change(const struct metric *metric, struct columns *table)
{
	const struct comparison *result = &metric->versus_first;
	if (!metric->is_compared)
		columns_text(table, "");
	else if (!isfinite(result->change))
		columns_text(table, result->is_real ? "higher" : "same");
	else
		columns_printf(table, "%+.1f%% (%+.1f to %+.1f) %s", result->change, result->low,
			       result->high,
			       !result->is_real	    ? "within noise"
			       : result->change > 0 ? "higher"
						    : "lower");
}

static void add_row(const struct results *results, const struct series *series,
		    const struct metric *metric, struct columns *table)
{
	const bool has_value = metric->samples.len, has_spread = metric->samples.len > 1;
	const struct summary summary =
		has_value ? metric_summary(results, metric) : (struct summary){ 0 };
	AUTO(vec) byte_buf remarks = { 0 };
	columns_text(table, metric->name);
	if (has_value)
		columns_text(table, shown(metric, summary.mean).text);
	else
		columns_printf(table, "<%s>", metric_state_names[metric->state]);
	if (series->runs > 1) {
		columns_text(table, has_spread ? shown(metric, summary.margin).text : "");
		columns_text(table, has_spread ? shown(metric, summary.median).text : "");
		columns_text(table, has_spread ? shown(metric, summary.deviation).text : "");
	}
	if (series != results->series.at)
		add_change(metric, table);
	if (has_value)
		add_remarks(results, series, metric, &remarks);
	columns_text(table, buf_cstr(&remarks));
}

static void write_series(const struct results *results, const struct series *series, byte_buf *out)
{
	AUTO(columns) struct columns *table = columns_create();
	AUTO(heap) char *margin = must_asprintf("+- (%g%%)", results->confidence);
	buf_char(out, '\n');
	buf_text(out, series->label);
	buf_printf(out, ": %u run%s\n", series->runs, series->runs == 1 ? "" : "s");
	if (series->is_baseline || !series->runs)
		return;
	columns_add(table, "Metric", ALIGN_LEFT);
	columns_add(table, series->runs > 1 ? "Mean" : "Value", ALIGN_RIGHT);
	if (series->runs > 1) {
		columns_add(table, margin, ALIGN_RIGHT);
		columns_add(table, "Median", ALIGN_RIGHT);
		columns_add(table, "Deviation", ALIGN_RIGHT);
	}
	if (series != results->series.at)
		columns_add(table, "Against the first", ALIGN_LEFT);
	columns_add(table, "", ALIGN_LEFT);
	vec_each(metric, &series->metrics)
		add_row(results, series, metric, table);
	buf_char(out, '\n');
	columns_print(table, out);
}

void write_counts_table(const struct results *results, byte_buf *out)
{
	vec_each(series, &results->series)
		write_series(results, series, out);
}
