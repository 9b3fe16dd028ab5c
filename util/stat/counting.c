#include "stat/counting.h"

#include <math.h>

#include "base/file.h"
#include "events/pmu.h"
#include "perfdata/event_names.h"

#define USUAL_EVENTS                                                                             \
	"task-clock,context-switches,cpu-migrations,page-faults,cycles,stalled-cycles-frontend," \
	"instructions,branches,branch-misses"

static const struct plain_metric {
	const char *name, *unit;
	enum source source;
	double divisor;
} tool_events[] = { { "duration_time", "ns", SOURCE_ELAPSED, 1 },
		    { "user_time", "ns", SOURCE_USER_TIME, 1 },
		    { "system_time", "ns", SOURCE_SYSTEM_TIME, 1 } },
  extras[] = { { ELAPSED_METRIC, "s", SOURCE_ELAPSED, 1e9 },
	       { "seconds-user", "s", SOURCE_USER_TIME, 1e9 },
	       { "seconds-system", "s", SOURCE_SYSTEM_TIME, 1e9 },
	       { "peak-memory", "bytes", SOURCE_PEAK_MEMORY, 1 } };

static void add_plain(struct counting *counting, const struct plain_metric *plain, bool is_extra)
{
	const bool is_known =
		plain->source == SOURCE_ELAPSED || target_is_command(&counting->target);
	if (is_known || !is_extra)
		vec_push(&counting->metrics,
			 { { .name = must_strdup(plain->name),
			     .unit = plain->unit,
			     .is_extra = is_extra,
			     .state = is_known ? METRIC_COUNTED : METRIC_UNSUPPORTED },
			   is_known ? plain->source : SOURCE_NONE,
			   plain->divisor,
			   0 });
}

static bool is_software(const struct event_spec *spec, uint64_t config)
{
	return spec->attr.type == PERF_TYPE_SOFTWARE && spec->attr.config == config;
}

static enum source accounted_source(const struct counting *counting, const struct event_spec *spec)
{
	return !target_is_command(&counting->target)		   ? SOURCE_NONE
	       : is_software(spec, PERF_COUNT_SW_TASK_CLOCK)	   ? SOURCE_CPU_TIME
	       : is_software(spec, PERF_COUNT_SW_CONTEXT_SWITCHES) ? SOURCE_SWITCHES
	       : is_software(spec, PERF_COUNT_SW_PAGE_FAULTS)	   ? SOURCE_FAULTS
								   : SOURCE_NONE;
}

/* The same event on another core type belongs to the metric before it. */
static struct planned_metric *metric_for(struct counting *counting, const struct event_spec *spec,
					 bool follows_twin)
{
	const bool is_clock = is_software(spec, PERF_COUNT_SW_TASK_CLOCK) ||
			      is_software(spec, PERF_COUNT_SW_CPU_CLOCK);
	if (follows_twin) {
		free(vec_last(&counting->metrics)->metric.name);
		vec_last(&counting->metrics)->metric.name =
			event_name_without_core_type(spec->name);
	} else {
		vec_push(&counting->metrics, { { .name = must_strdup(spec->name),
						 .unit = is_clock ? "msec" : "",
						 .state = METRIC_UNSUPPORTED },
					       .divisor = is_clock ? 1e6 : 1 });
	}
	return vec_last(&counting->metrics);
}

/* Gives the metric a source. `is_usable` says whether that is the event's counter. */
static struct error *negotiate(struct counting *counting, struct event_spec *spec,
			       struct planned_metric *planned, bool *is_usable)
{
	const bool happens_in_kernel = is_software(spec, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
				       is_software(spec, PERF_COUNT_SW_CPU_MIGRATIONS);
	bool fell_to_user = false;
	spec->attr.sample_period = 0;
	spec->attr.freq = false;
	spec->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	spec->attr.inherit =
		!counting->target.no_inherit && !target_is_whole_cpus(&counting->target);
	spec->attr.disabled = spec->attr.enable_on_exec = target_is_command(&counting->target);
	struct error *error =
		opener_negotiate(spec, &counting->target, &counting->access, &fell_to_user);
	*is_usable = !error && !(fell_to_user && happens_in_kernel);
	if (*is_usable) {
		planned->source = SOURCE_COUNTERS;
		planned->metric.state = METRIC_COUNTED;
		/* The clocks run in kernel code too, whatever they are told. */
		planned->metric.is_user_only = fell_to_user && !*planned->metric.unit;
		planned->core_types++;
	} else if (error && means_unsupported(error->code)) {
		error_free(TAKE(error));
	} else {
		planned->source = accounted_source(counting, spec);
		planned->metric.state = planned->source ? METRIC_COUNTED : METRIC_FORBIDDEN;
	}
	return error;
}

static bool are_twins(const struct event_spec *one, const struct event_spec *other)
{
	AUTO(heap) char *first = event_name_without_core_type(one->name);
	AUTO(heap) char *second = event_name_without_core_type(other->name);
	return !streq(first, one->name) && streq(first, second);
}

/* `refusal` takes the first reason why an event may not be counted. */
static struct error *add_events(struct counting *counting, const char *text, struct error **refusal)
{
	AUTO(event_specs) event_spec_vec parsed = { 0 };
	AUTO(vec) int_vec metrics = { 0 };
	AUTO(vec) int_vec places = { 0 };
	TRY(event_specs_parse(text, PMU_FOLDER, &parsed));
	vec_each(spec, &parsed) {
		const bool follows_twin = spec > parsed.at && are_twins(spec - 1, spec);
		vec_push(&metrics,
			 (int)(metric_for(counting, spec, follows_twin) - counting->metrics.at));
	}
	for (size_t i = 0; i < metrics.len; i++) {
		struct event_spec *spec = &parsed.at[i];
		bool is_usable;
		struct error *error =
			negotiate(counting, spec, &counting->metrics.at[metrics.at[i]], &is_usable);
		if (*refusal)
			error_free(error);
		else
			*refusal = error;
		vec_push(&places, is_usable ? (int)counting->specs.len : -1);
		if (!is_usable)
			continue;
		spec->leader = places.at[spec->leader] < 0 ? counting->specs.len
							   : (size_t)places.at[spec->leader];
		vec_push(&counting->metric_of_spec, metrics.at[i]);
		vec_append(&counting->specs, spec, 1);
		*spec = (struct event_spec){ 0 };
	}
	return NULL;
}

static const struct plain_metric *tool_event_at(const char *item)
{
	array_each(tool, tool_events) {
		const char *rest = after_prefix(item, tool->name);
		if (rest && (!*rest || *rest == ','))
			return tool;
	}
	return NULL;
}

/* The kernel's events are parsed in runs, since each parse reads the machine's PMUs. */
static struct error *add_list(struct counting *counting, const char *list, struct error **refusal)
{
	for (const char *start = list, *item = list;;) {
		const struct plain_metric *tool = tool_event_at(item);
		const char *end = strchrnul(item, ',');
		if (tool ? item > start : !*end) {
			AUTO(heap)
			char *text = must_strndup(start, (size_t)((tool ? item - 1 : end) - start));
			TRY(add_events(counting, text, refusal));
		}
		if (tool)
			add_plain(counting, tool, false);
		if (!*end)
			return NULL;
		item = end + 1;
		start = tool ? item : start;
	}
}

struct error *counting_plan(struct counting *counting, const str_vec *events,
			    const struct target *target, note_vec *notes)
{
	AUTO(error) struct error *refusal = NULL;
	counting->target = *target;
	TRY(target_check(target));
	access_read(&counting->access);
	if (!events->len)
		TRY(add_list(counting, USUAL_EVENTS, &refusal));
	vec_each(list, events)
		TRY(add_list(counting, *list, &refusal));
	if (refusal && (events->len || !target_is_command(target)))
		return TAKE(refusal);
	if (refusal)
		note_from_error(notes, "no-counters", TAKE(refusal));
	array_each(extra, extras)
		add_plain(counting, extra, true);
	vec_append(&counting->cpus, target->cpus.at, target->cpus.len);
	if (!counting->cpus.len && target_is_whole_cpus(target))
		TRY(online_cpus(&counting->cpus));
	if (!counting->cpus.len)
		vec_push(&counting->cpus, -1);
	return NULL;
}

void counting_cleanup(struct counting *counting)
{
	vec_each(planned, &counting->metrics)
		free(planned->metric.name);
	vec_free(&counting->metrics);
	event_specs_cleanup(&counting->specs);
	vec_free(&counting->metric_of_spec);
	vec_free(&counting->cpus);
}

void counting_start_series(const struct counting *counting, struct series *series)
{
	vec_each(planned, &counting->metrics) {
		vec_append(&series->metrics, &planned->metric, 1);
		vec_last(&series->metrics)->name = must_strdup(planned->metric.name);
		if (planned->source)
			vec_last(&series->metrics)->state = METRIC_NOT_COUNTED;
	}
}

struct error *counting_open(struct counting *counting, int command_pid, struct counters *opened)
{
	counting->target.command_pid = command_pid;
	if (!target_is_command(&counting->target))
		raise_file_limit();
	return counting->specs.len
		       ? opener_open(&(struct opening){ &counting->specs, 0, counting->specs.len,
							&counting->target, &counting->cpus, NULL,
							&counting->access, opened })
		       : NULL;
}

static double accounted(enum source source, const struct rusage *usage)
{
	switch (source) {
	case SOURCE_USER_TIME:
		return (double)timeval_ns(usage->ru_utime);
	case SOURCE_SYSTEM_TIME:
		return (double)timeval_ns(usage->ru_stime);
	case SOURCE_CPU_TIME:
		return (double)timeval_ns(usage->ru_utime) + (double)timeval_ns(usage->ru_stime);
	case SOURCE_SWITCHES:
		return (double)(usage->ru_nvcsw + usage->ru_nivcsw);
	case SOURCE_FAULTS:
		return (double)(usage->ru_minflt + usage->ru_majflt);
	default:
		return (double)usage->ru_maxrss * 1024;
	}
}

struct summing {
	struct counter_visitor visitor;
	const struct counting *counting;
	tally_vec *tallies;
	struct error *error;
};

static void add_reading(struct counter_visitor *visitor, const struct opened_counter *opened)
{
	struct summing *job = container_of(visitor, struct summing, visitor);
	const int metric = job->counting->metric_of_spec.at[opened->event];
	struct tally *tally = &job->tallies->at[metric];
	struct counter_reading reading;
	const int code = counter_read(opened->counter, &reading);
	if (code && !job->error)
		job->error = error_system(code, "cannot read the counter of %s",
					  job->counting->specs.at[opened->event].name);
	tally->value += (double)reading.value;
	tally->running_ns += (double)reading.time_running;
	tally->enabled_ns += (double)reading.time_enabled /
			     (opened->cpu < 0 ? job->counting->metrics.at[metric].core_types : 1);
}

struct error *counting_read(const struct counting *counting, const struct counters *opened,
			    uint64_t elapsed_ns, const struct rusage *usage, tally_vec *tallies)
{
	const double elapsed = (double)elapsed_ns;
	tallies->len = 0;
	vec_each(planned, &counting->metrics) {
		if (planned->source == SOURCE_ELAPSED)
			vec_push(tallies, { elapsed, elapsed, elapsed });
		else if (planned->source > SOURCE_ELAPSED)
			vec_push(tallies, { usage ? accounted(planned->source, usage) : 0, elapsed,
					    usage ? elapsed : 0 });
		else
			vec_push(tallies, { 0 });
	}
	struct summing job = { { add_reading }, counting, tallies, NULL };
	counters_visit(opened, &job.visitor);
	return job.error;
}

void counting_add_run(const struct counting *counting, const tally_vec *tallies,
		      struct series *series)
{
	series->runs++;
	for (size_t i = 0; i < tallies->len; i++) {
		const struct tally *tally = &tallies->at[i];
		struct metric *metric = &series->metrics.at[i];
		const bool was_multiplexed = tally->running_ns < tally->enabled_ns;
		metric->enabled_ns += tally->enabled_ns;
		metric->running_ns += tally->running_ns;
		if (!counting->metrics.at[i].source || (was_multiplexed && tally->running_ns <= 0))
			continue;
		metric->state = METRIC_COUNTED;
		vec_push(&metric->samples,
			 (was_multiplexed
				  ? round(tally->value * tally->enabled_ns / tally->running_ns)
				  : tally->value) /
				 counting->metrics.at[i].divisor);
	}
}
