/* Feeds the scheduler model from records: tracepoints, or a job's own switches. */
#pragma once

#include "health/sched.h"
#include "perfdata/tracepoints.h"

/* Who the job is. Children follow their parents. */
struct subject {
	int_vec pids;
	str_vec comms;
	/* The command that a recorder started counts from its exec. perf's is known by its name
	 * until then. */
	int command_pid;
	bool finds_perf_command;
	const char *command_name; /* or NULL */
};

enum trace_kind {
	TRACE_UNSEEN,
	TRACE_OTHER,
	TRACE_SWITCH,
	TRACE_WAKE,
	TRACE_WAKE_NEW,
	TRACE_MIGRATE,
	TRACE_DISK,
	TRACE_GUEST_ENTRY,
	TRACE_GUEST_EXIT
};

/* An event's fields, looked up once. */
struct trace_layout {
	enum trace_kind kind;
	struct trace_field pid, comm, state, next_pid, next_comm, cpu;
};

struct feed {
	struct sched sched;
	struct subject subject;
	const struct recording *recording;
	struct tracepoints *tracepoints;
	VEC(struct trace_layout) layouts;
	uint64_t switches, lost, ended_at;
	bool has_started;
};

/* Borrows `recording`. Fill in the subject next. */
void feed_init(struct feed *feed, const struct recording *recording);
void feed_cleanup(struct feed *feed);
MUST_USE struct error *feed_record(struct feed *feed, const struct record *record);
