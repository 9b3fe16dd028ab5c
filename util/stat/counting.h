/* Which metrics there are, and where each one's value comes from. */
#pragma once
#include <sys/resource.h>

#include "events/opener.h"
#include "stat/results.h"

enum source {
	SOURCE_NONE,
	SOURCE_COUNTERS,
	SOURCE_ELAPSED,
	/* These come from the kernel's accounts of a command that has ended. */
	SOURCE_USER_TIME,
	SOURCE_SYSTEM_TIME,
	SOURCE_CPU_TIME,
	SOURCE_SWITCHES,
	SOURCE_FAULTS,
	SOURCE_PEAK_MEMORY,
};

struct planned_metric {
	struct metric metric; /* without samples */
	enum source source;
	double divisor;
	unsigned core_types; /* that share the thread's time between them */
};

struct counting {
	struct target target;
	struct access access;
	VEC(struct planned_metric) metrics;
	event_spec_vec specs;
	int_vec metric_of_spec;
	int_vec cpus;
};

/* `counting` starts zeroed, and borrows the target's lists. No `events` means the usual ones. */
MUST_USE struct error *counting_plan(struct counting *counting, const str_vec *events,
				     const struct target *target, note_vec *notes);
void counting_cleanup(struct counting *counting);
/* Gives the series its metrics, without samples. */
void counting_start_series(const struct counting *counting, struct series *series);

/* A metric's raw total at some moment of a run. */
struct tally {
	double value, enabled_ns, running_ns;
};
typedef VEC(struct tally) tally_vec;

/* Counters on a command start when it does. The others start now. */
MUST_USE struct error *counting_open(struct counting *counting, int command_pid,
				     struct counters *opened);
/* `usage` is NULL until a command has ended. */
MUST_USE struct error *counting_read(const struct counting *counting, const struct counters *opened,
				     uint64_t elapsed_ns, const struct rusage *usage,
				     tally_vec *tallies);
/* Scales the tallies to the whole time, and adds them to the series as one run. */
void counting_add_run(const struct counting *counting, const tally_vec *tallies,
		      struct series *series);
