/* What /proc says about one process or thread. */
#pragma once

#include "base/vec.h"

struct task_stat {
	char comm[16];
	char state;
	int parent, threads, cpu;
	/* Nanoseconds, in steps of a clock tick. */
	int64_t user, system, children_user, children_system, started;
};

/* Reads a small file of /proc/PID/task/TID, or with `tid` 0 of /proc/PID, without allocating. */
bool read_task_file(int pid, int tid, const char *file, char *text, size_t size);
bool read_task_stat(int pid, int tid, struct task_stat *stat);
/* How long one thread has run, and waited for a CPU. False when the kernel does not keep count. */
bool read_schedstat(int pid, int tid, int64_t *ran, int64_t *waited);
/* Whether `members` has the process's pid or name. */
bool is_named_member(const str_vec *members, int pid, const char *comm);
bool in_pid_namespace(void);
