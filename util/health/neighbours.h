/* Finds, in /proc, the processes that were using the job's CPUs. */
#pragma once

#include "health/culprits.h"
#include "health/job.h"

/* Starts zeroed. */
struct neighbours {
	u64_vec cpu_ns;
	struct idmap by_pid;
	uint64_t scanned_at_ns;
	double unassigned_lost, unassigned_foreign; /* seconds, since then */
	struct culprits culprits;
};

/* Shares the unassigned loss among those that have run since the last scan. The first scan only
 * takes stock. */
void neighbours_scan(struct neighbours *neighbours, const struct job *job, const cpu_set_t *cpus);
void neighbours_cleanup(struct neighbours *neighbours);
