#include "health/neighbours.h"

#include <math.h>

#include "base/file.h"

static bool shares_cpus(int pid, const struct task_stat *stat, const cpu_set_t *cpus)
{
	cpu_set_t allowed;
	if (stat->threads == 1 || sched_getaffinity(pid, sizeof(allowed), &allowed) != 0)
		return stat->cpu >= 0 && stat->cpu < CPU_SETSIZE && CPU_ISSET(stat->cpu, cpus);
	CPU_AND(&allowed, &allowed, cpus);
	return CPU_COUNT(&allowed) > 0;
}

static void share_out(struct neighbours *neighbours, const struct culprits *busy)
{
	double seen = 0;
	vec_each(culprit, &busy->all)
		seen += culprit->lost;
	/* The two totals cover slightly different times, so only a clear shortfall is someone
	 * unseen. */
	const double all =
		seen < neighbours->unassigned_foreign / 2 ? neighbours->unassigned_foreign : seen;
	vec_each(culprit, &busy->all)
		culprits_add(&neighbours->culprits, culprit->pid, culprit->comm,
			     neighbours->unassigned_lost * culprit->lost / all);
	if (all > seen)
		culprits_add(&neighbours->culprits, 0,
			     in_pid_namespace() ? "outside this container"
						: "short-lived or hidden processes",
			     neighbours->unassigned_lost * (all - seen) / all);
	neighbours->unassigned_lost = 0;
}

void neighbours_scan(struct neighbours *neighbours, const struct job *job, const cpu_set_t *cpus)
{
	AUTO(vec) int_vec pids = { 0 };
	AUTO(culprits) struct culprits busy = { 0 };
	u64_vec cpu_ns = { 0 };
	struct idmap by_pid = { 0 };
	list_numbered("/proc", &pids);
	vec_each(pid, &pids) {
		struct task_stat stat;
		if (*pid == getpid() || job_has(job, *pid) || !read_task_stat(*pid, 0, &stat) ||
		    job_has(job, stat.parent))
			continue;
		/* A process that keeps starting short ones answers for them. */
		const uint64_t used = (uint64_t)(stat.user + stat.system + stat.children_user +
						 stat.children_system);
		const uint32_t known = idmap_get(&neighbours->by_pid, (uint32_t)*pid, 0);
		const uint64_t before = known == NO_ID ? 0 : neighbours->cpu_ns.at[known];
		const double since_scan =
			(double)(monotonic_ns() - neighbours->scanned_at_ns) * CPU_COUNT(cpus);
		*idmap_entry(&by_pid, (uint32_t)*pid, 0) = (uint32_t)cpu_ns.len;
		vec_push(&cpu_ns, used);
		if (used > before && shares_cpus(*pid, &stat, cpus))
			culprits_add(&busy, *pid, stat.comm,
				     fmin((double)(used - before), since_scan) / 1e9);
	}
	if (neighbours->scanned_at_ns && neighbours->unassigned_lost > 0)
		share_out(neighbours, &busy);
	vec_free(&neighbours->cpu_ns);
	idmap_cleanup(&neighbours->by_pid);
	neighbours->cpu_ns = cpu_ns;
	neighbours->by_pid = by_pid;
	neighbours->unassigned_foreign = 0;
	neighbours->scanned_at_ns = monotonic_ns();
}

void neighbours_cleanup(struct neighbours *neighbours)
{
	vec_free(&neighbours->cpu_ns);
	idmap_cleanup(&neighbours->by_pid);
	culprits_cleanup(&neighbours->culprits);
}
