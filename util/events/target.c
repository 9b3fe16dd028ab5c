#include "events/target.h"

#include "base/file.h"
#include "events/pmu.h"

void threads_of_process(int pid, int_vec *tids)
{
	AUTO(heap) char *folder = must_asprintf("/proc/%d/task", pid);
	list_numbered(folder, tids);
}

int process_of_thread(int tid)
{
	AUTO(heap) char *status = read_text("/proc/%d/status", tid);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;
	return line ? (int)strtol(line + strlen("\nTgid:"), NULL, 10) : 0;
}

static struct error *check_exist(const int_vec *ids, const char *what)
{
	vec_each(id, ids)
		if (!process_of_thread(*id))
			return error_hint(error_new("%s %d does not exist", what, *id),
					  "check the number with ps");
	return NULL;
}

struct error *target_check(const struct target *target)
{
	AUTO(vec) int_vec online = { 0 };
	if (target_is_attached(target) && target->all_cpus)
		return error_hint(
			error_usage("-a measures everything, so it cannot go with -p or -t"),
			"leave one out");
	TRY(check_exist(&target->pids, "process"));
	TRY(check_exist(&target->tids, "thread"));
	if (target->cpus.len)
		TRY(online_cpus(&online));
	vec_each(cpu, &target->cpus)
		if (!int_vec_has(&online, *cpu))
			return error_hint(error_new("CPU %d is not online", *cpu),
					  "/sys/devices/system/cpu/online lists those that are");
	return NULL;
}

void target_processes(const struct target *target, int_vec *pids)
{
	vec_each(pid, &target->pids)
		vec_push(pids, process_of_thread(*pid));
	vec_each(tid, &target->tids)
		vec_push(pids, process_of_thread(*tid));
	int_vec_sort_unique(pids);
}

static bool thread_is_alive(int tid)
{
	AUTO(heap) char *stat = read_text("/proc/%d/task/%d/stat", tid, tid);
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	return name_end && name_end[1] && name_end[2] != 'Z' && name_end[2] != 'X';
}

bool target_is_alive(const struct target *target)
{
	vec_each(tid, &target->tids)
		if (thread_is_alive(*tid))
			return true;
	vec_each(pid, &target->pids) {
		AUTO(vec) int_vec tids = { 0 };
		if (thread_is_alive(*pid))
			return true;
		/* A process outlives its first thread for as long as it has others. */
		threads_of_process(*pid, &tids);
		if (tids.len > 1)
			return true;
	}
	return false;
}
