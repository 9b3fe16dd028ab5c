#include "stat/results.h"

#include "stat/documents.h"

const char *const metric_state_names[] = { "counted", "not counted", "not supported",
					   "not permitted" };

void series_cleanup(struct series *series)
{
	vec_each(metric, &series->metrics) {
		free(metric->name);
		vec_free(&metric->samples);
	}
	vec_free(&series->metrics);
	free(series->label);
}

void results_cleanup(struct results *results)
{
	vec_each(series, &results->series)
		series_cleanup(series);
	vec_free(&results->series);
	notes_cleanup(&results->notes);
}

struct metric *series_find(const struct series *series, const char *name)
{
	vec_each(metric, &series->metrics)
		if (streq(metric->name, name))
			return metric;
	return NULL;
}

struct summary metric_summary(const struct results *results, const struct metric *metric)
{
	return summarize(&metric->samples, 1 - results->confidence / 100);
}

double metric_running_percent(const struct metric *metric)
{
	return metric->enabled_ns > 0 ? MIN(100 * metric->running_ns / metric->enabled_ns, 100.0)
				      : 100;
}

static const struct metric *counterpart(const struct results *results, const struct metric *metric)
{
	const struct metric *first = series_find(&results->series.at[0], metric->name);
	return first && first->is_user_only == metric->is_user_only && first->samples.len > 1 &&
			       metric->samples.len > 1
		       ? first
		       : NULL;
}

void results_compare(struct results *results)
{
	size_t count = 0;
	for (size_t i = 1; i < results->series.len; i++)
		vec_each(metric, &results->series.at[i].metrics)
			count += metric->is_compared = counterpart(results, metric) != NULL;
	for (size_t i = 1; count && i < results->series.len; i++)
		vec_each(metric, &results->series.at[i].metrics) {
			const struct metric *first = counterpart(results, metric);
			if (first)
				metric->versus_first = compare_samples(
					&first->samples, &metric->samples,
					(1 - results->confidence / 100) / (double)count);
		}
}

struct error *results_load_baseline(struct results *results, const char *path)
{
	AUTO(document) struct document document = { 0 };
	TRY(document_read(&document, path));
	const struct jansson *api = &document.api;
	const json_t *commands = api->json_object_get(document.root, "commands");
	const json_t *command = api->json_array_get(commands, api->json_array_size(commands) - 1);
	const json_t *metrics = api->json_object_get(command, "metrics");
	if (!api->json_array_size(metrics))
		return error_hint(error_new("%s holds no measurements", path),
				  "make a baseline with `tprof stat -r 10 --format json -o FILE`");
	vec_push(&results->series,
		 { .label = must_asprintf("baseline %s", path), .is_baseline = true });
	struct series *series = vec_last(&results->series);
	for (size_t i = 0; i < api->json_array_size(metrics); i++) {
		const json_t *item = api->json_array_get(metrics, i);
		const json_t *samples = api->json_object_get(item, "samples"),
			     *user_only = api->json_object_get(item, "user_only");
		const char *name = document_text(&document, item, "name");
		if (!name || !api->json_array_size(samples))
			continue;
		vec_push(&series->metrics, { .name = must_strdup(name),
					     .unit = "",
					     .is_user_only = json_is_true(user_only) });
		for (size_t run = 0; run < api->json_array_size(samples); run++) {
			const json_t *sample = api->json_array_get(samples, run);
			if (!json_is_number(sample))
				return error_hint(
					error_new("%s has a sample of %s that is not a number",
						  path, name),
					"make the baseline again");
			vec_push(&vec_last(&series->metrics)->samples,
				 api->json_number_value(sample));
		}
		series->runs = MAX(series->runs, (unsigned)api->json_array_size(samples));
	}
	return series->runs > 1
		       ? NULL
		       : error_hint(
				 error_new("%s has one run, which says nothing of its noise", path),
				 "make the baseline with -r 10");
}
