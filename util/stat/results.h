/* What repeated runs of one or more commands measured. */
#pragma once
#include "base/error.h"
#include "stat/statistics.h"

#define ELAPSED_METRIC "seconds-elapsed"

enum metric_state { METRIC_COUNTED, METRIC_NOT_COUNTED, METRIC_UNSUPPORTED, METRIC_FORBIDDEN };
extern const char *const metric_state_names[];

struct metric {
	char *name;
	const char *unit; /* "" for a count */
	enum metric_state state;
	bool is_extra;	   /* it is always there, and is no event */
	bool is_user_only; /* kernel code had to be left out */
	sample_vec samples;
	double enabled_ns, running_ns; /* of all runs; a multiplexed counter runs for less */
	bool is_compared;
	struct comparison versus_first;
};

struct series {
	char *label;
	VEC(struct metric) metrics;
	unsigned runs, reruns, starved_kept;
	int status;
	bool is_baseline; /* it was read from a file */
};

/* Starts zeroed. */
struct results {
	VEC(struct series) series;
	double confidence;	       /* percent */
	uint64_t started_ns, ended_ns; /* by the calendar */
	note_vec notes;
};

void series_cleanup(struct series *series);
void results_cleanup(struct results *results);
struct metric *series_find(const struct series *series, const char *name);
struct summary metric_summary(const struct results *results, const struct metric *metric);
double metric_running_percent(const struct metric *metric);

/* Compares each series with the first. The confidence holds for all the comparisons together. */
void results_compare(struct results *results);
/* Adds the last command of a file that `--format json` wrote. */
MUST_USE struct error *results_load_baseline(struct results *results, const char *path);
