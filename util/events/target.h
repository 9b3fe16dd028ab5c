/* Who is measured: a command, running processes or threads, or whole CPUs. */
#pragma once

#include "base/error.h"

struct target {
	int_vec pids, tids;
	int_vec cpus;  /* empty means all; without processes or threads, it means everything on them
			*/
	str_vec names; /* target_find_names() turns them into pids */
	const char *remote; /* the machine, if it is not this one */
	bool all_cpus;
	bool no_inherit;
	int command_pid; /* it has not called exec yet; 0 when there is none */
};

static inline bool target_is_attached(const struct target *target)
{
	return target->pids.len || target->tids.len;
}

static inline bool target_is_whole_cpus(const struct target *target)
{
	return !target_is_attached(target) && (target->all_cpus || target->cpus.len);
}

static inline bool target_is_command(const struct target *target)
{
	return !target_is_attached(target) && !target_is_whole_cpus(target);
}

static inline bool target_is_remote(const struct target *target)
{
	return target->remote && *target->remote;
}

/* On Android, the package that may be meant. */
static inline const char *target_app(const struct target *target)
{
	return target->names.len ? target->names.at[0] : NULL;
}

/* Checks that all that it names exists. */
MUST_USE struct error *target_check(const struct target *target);
/* The processes that its processes and threads belong to. */
void target_processes(const struct target *target, int_vec *pids);
/* Whether any process or thread that it attached to still runs. */
bool target_is_alive(const struct target *target);

void threads_of_process(int pid, int_vec *tids);
/* 0 when it is gone. */
int process_of_thread(int tid);
