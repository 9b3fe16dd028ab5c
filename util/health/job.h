/* The processes that make up a job, as /proc shows them from one glance to the next. */
#pragma once

#include <sched.h>
#include <sys/resource.h>

#include "base/idmap.h"
#include "health/procfs.h"

struct job_usage {
	int64_t cpu, kernel_cpu, read_bytes, written_bytes;
};

struct job_process {
	int pid, parent;
	bool is_member; /* named by the user, or a child of one that was */
	bool was_measured;
	struct job_usage usage; /* with the children that it has waited for */
};

struct job_thread {
	int64_t ran, waited;
};

struct job {
	bool adopts_orphans; /* so every child of this process belongs to it */
	VEC(struct job_process) processes;
	struct idmap process_by_pid;
	VEC(struct job_thread) threads;
	struct idmap thread_by_tid;
	struct job_usage retired; /* of processes whose totals passed to no parent in the job */
	bool lists_children;
};

/* What the threads are doing at one moment. */
struct glance {
	unsigned runnable, blocked, stopped;
	bool others_only_wait;	/* for their children; known only when some are stopped */
	int held_pid, held_tid; /* a blocked thread, or else a runnable one */
	char held_comm[16], held_function[48];
	cpu_set_t cpus; /* that the runnable ones may use */
};

/* Since the last measurement. */
struct job_activity {
	struct job_usage total;	       /* this one is since the start */
	int64_t seen_ran, seen_waited; /* by the threads that are still there */
	bool has_schedstat;
};

void job_init(struct job *job, int pid, bool adopts_orphans);
void job_cleanup(struct job *job);
void job_add_members(struct job *job, const str_vec *members);
/* Finds new children too. With `activity`, it also reads the running totals, which costs more. */
void job_look(struct job *job, struct glance *glance, struct job_activity *activity);
/* For a process that tprof itself has waited for, with what it used in all. */
void job_retire(struct job *job, int pid, const struct rusage *usage);
/* Signals every process but the members, and returns how many there were. */
size_t job_kill(struct job *job, int signal);

static inline bool job_has(const struct job *job, int pid)
{
	return idmap_get(&job->process_by_pid, (uint32_t)pid, 0) != NO_ID;
}
