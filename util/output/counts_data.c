/* Counts for programs. */
#include <math.h>

#include "base/text.h"
#include "output/counts.h"
#include "output/json.h"
#include "output/view.h"

/* Keeps every digit of a large count. */
static void json_measure(struct json *json, const char *key, double value)
{
	json_key(json, key);
	if (isfinite(value))
		buf_printf(json->out, "%.15g", value);
	else
		buf_str(json->out, "null");
}

static void add_json_metric(const struct results *results, const struct metric *metric,
			    struct json *json)
{
	json_open_row(json);
	json_string(json, "name", metric->name);
	json_string(json, "unit", metric->unit);
	json_string(json, "status", metric_state_names[metric->state]);
	if (metric->samples.len) {
		const struct summary summary = metric_summary(results, metric);
		json_bool(json, "user_only", metric->is_user_only);
		json_real(json, "running_percent", metric_running_percent(metric));
		json_measure(json, "mean", summary.mean);
		json_measure(json, "margin", summary.margin);
		json_measure(json, "median", summary.median);
		json_measure(json, "stddev", summary.deviation);
		json_measure(json, "min", summary.least);
		json_measure(json, "max", summary.most);
	}
	json_open(json, "samples", '[');
	vec_each(sample, &metric->samples)
		json_measure(json, NULL, *sample);
	json_close(json, ']');
	if (metric->is_compared) {
		json_open(json, "versus_first", '{');
		json_real(json, "change_percent", metric->versus_first.change);
		json_real(json, "low_percent", metric->versus_first.low);
		json_real(json, "high_percent", metric->versus_first.high);
		json_measure(json, "p_value", metric->versus_first.p_value);
		json_bool(json, "real", metric->versus_first.is_real);
		json_close(json, '}');
	}
	json_close(json, '}');
}

void write_counts_json(const struct results *results, byte_buf *out)
{
	struct json json = json_document(out);
	json_real(&json, "confidence", results->confidence);
	json_open(&json, "commands", '[');
	vec_each(series, &results->series) {
		if (series->is_baseline)
			continue;
		json_open_row(&json);
		json_string(&json, "command", series->label);
		json_signed(&json, "exit_status", series->status);
		json_unsigned(&json, "runs", series->runs);
		json_unsigned(&json, "reruns", series->reruns);
		json_unsigned(&json, "starved_runs", series->starved_kept);
		json_open(&json, "metrics", '[');
		vec_each(metric, &series->metrics)
			add_json_metric(results, metric, &json);
		json_close(&json, ']');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end_document(&json, &results->notes);
}

static void add_csv_row(const struct results *results, const struct series *series,
			const struct metric *metric, byte_buf *out)
{
	const struct summary summary =
		metric->samples.len ? metric_summary(results, metric) : (struct summary){ 0 };
	const double values[] = { summary.mean,
				  summary.margin,
				  summary.median,
				  summary.deviation,
				  summary.least,
				  summary.most,
				  metric_running_percent(metric),
				  metric->is_compared ? metric->versus_first.change : (double)NAN };
	buf_csv_cell(out, series->label);
	buf_char(out, ',');
	buf_csv_cell(out, metric->name);
	buf_printf(out, ",%s,%s,%zu", metric->unit, metric_state_names[metric->state],
		   metric->samples.len);
	array_each(value, values) {
		buf_char(out, ',');
		if (metric->samples.len && isfinite(*value))
			buf_printf(out, "%.15g", *value);
	}
	buf_printf(out, ",%s\n",
		   !metric->is_compared		  ? ""
		   : metric->versus_first.is_real ? "true"
						  : "false");
}

void write_counts_csv(const struct results *results, byte_buf *out)
{
	buf_str(out, "command,metric,unit,status,runs,mean,margin,median,stddev,min,max,running_"
		     "percent,change_percent,real\n");
	vec_each(series, &results->series)
		vec_each(metric, &series->metrics)
			if (!series->is_baseline)
				add_csv_row(results, series, metric, out);
}

/* Scripts know perf's two kinds of missing value only. */
static struct short_text perf_value(const struct metric *metric, double mean)
{
	struct short_text value;
	if (metric->samples.len)
		snprintf(value.text, sizeof(value.text), "%.*f",
			 streq(metric->unit, "msec") ? 2 : 0, mean);
	else
		snprintf(value.text, sizeof(value.text), "<%s>",
			 metric_state_names[metric->state == METRIC_UNSUPPORTED
						    ? METRIC_UNSUPPORTED
						    : METRIC_NOT_COUNTED]);
	return value;
}

static void add_perf_line(const struct series *series, const struct metric *metric,
			  const char *separator, byte_buf *out)
{
	const struct summary summary =
		metric->samples.len ? summarize(&metric->samples, 0.05) : (struct summary){ 0 };
	const struct short_text value = perf_value(metric, summary.mean);
	const char *levels = metric->is_user_only ? ends_with(metric->name, "/") ? "u" : ":u" : "";
	if (!separator) {
		buf_printf(out, " %18s %-4s %s%s", value.text, metric->unit, metric->name, levels);
		if (metric->samples.len && metric_running_percent(metric) < 99.995)
			buf_printf(out, "  (scaled from %.1f%% of the time)",
				   metric_running_percent(metric));
		buf_char(out, '\n');
		return;
	}
	buf_printf(out, "%s%s%s%s%s%s", value.text, separator, metric->unit, separator,
		   metric->name, levels);
	if (series->runs > 1)
		buf_printf(out, "%s%.2f%%", separator,
			   metric->samples.len > 1 && summary.mean > 0
				   ? 100 * summary.deviation / sqrt((double)metric->samples.len) /
					     summary.mean
				   : 0);
	buf_printf(out, "%s%.0f%s%.2f%s%s\n", separator, metric->running_ns / MAX(series->runs, 1U),
		   separator, metric_running_percent(metric), separator, separator);
}

void write_counts_separated(const struct results *results, const char *separator, byte_buf *out)
{
	const struct series *series = vec_last(&results->series);
	vec_each(metric, &series->metrics)
		if (!metric->is_extra)
			add_perf_line(series, metric, separator, out);
}

void write_counts_interval(const struct series *series, uint64_t elapsed_ns, const char *separator,
			   byte_buf *out)
{
	vec_each(metric, &series->metrics) {
		if (metric->is_extra)
			continue;
		buf_printf(out, "%16.9f%s", (double)elapsed_ns / 1e9, separator ? separator : "");
		add_perf_line(series, metric, separator, out);
	}
}
