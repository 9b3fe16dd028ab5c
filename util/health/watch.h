/*
 * Watches a running job through /proc, pressure and cgroup counters, which need no privileges.
 * Frequent glances at its threads tell how much CPU it wanted, even if they live for milliseconds.
 */
#pragma once

#include "events/workload.h"
#include "health/counters.h"
#include "health/judge.h"
#include "health/neighbours.h"

/* Better evidence, added to each window before it is judged. Embed it. */
struct window_refiner {
	void (*refine)(struct window_refiner *refiner, struct window *window,
		       const struct glance *glance, const cpu_set_t *cpus);
};

struct watch {
	struct judge judge;
	struct job job;
	struct neighbours neighbours;
	struct window_refiner *refiner; /* or NULL */
	bool is_casual;			/* it glances less often, which is enough for a note */
	char busiest_disk[32];

	int pid;
	uint64_t started_ns, glanced_ns, next_glance_ns, next_member_search_ns, suspended_ns,
		glances;
	struct window open;
	struct glance last_held;
	cpu_set_t cpus, last_cpus;
	struct job_usage used;
	struct machine_counters before, after;
	struct cgroups cgroups;
	int64_t own_cpu, own_wait, own_major_faults;
};

/* Call just before the command starts. Borrows `limits`. */
void watch_init(struct watch *watch, const struct health_limits *limits, int pid,
		bool adopts_orphans);
void watch_cleanup(struct watch *watch);
/* Does nothing before `next_glance_ns`. */
void watch_poll(struct watch *watch);
/* Call as soon as the command has been waited for. */
void watch_finish(struct watch *watch, const struct workload *workload);
/* Adds a note if the run was starved. */
void watch_add_note(const struct watch *watch, note_vec *notes);
