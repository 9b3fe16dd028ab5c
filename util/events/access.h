/* What the kernel lets this process measure, and the real cause when it refuses. */
#pragma once

#include "base/error.h"
#include "perfdata/format.h"

struct access {
	bool has_perf_events;
	int paranoid;
	bool has_admin, has_perfmon, has_lock; /* capabilities that count on the host */
	bool has_seccomp_filter;
	uint64_t max_sample_rate;
	uint64_t lockable_bytes; /* for rings, over all CPUs; UINT64_MAX is no limit */
};

void access_read(struct access *access);

/* What was being opened. */
struct attempt {
	const char *event_name;
	const struct perf_event_attr *attr;
	int tid; /* -1: whole CPUs */
	bool is_own_child;
};

/* Explains an errno from perf_event_open(). */
ERROR_RESULT struct error *access_explain(const struct access *access,
					  const struct attempt *attempt, int code);
/* Whether the errno means that this machine has no such event. */
bool means_unsupported(int code);
/* Lifts the soft limit on open files to the hard one. Do it after starting any command. */
void raise_file_limit(void);
