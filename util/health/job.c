#include "health/job.h"

#include <signal.h>
#include <time.h>

#include "base/file.h"
#include "events/target.h"
#include "health/counters.h"

static void add_process(struct job *job, int pid, int parent, bool is_member)
{
	if (idmap_intern(&job->process_by_pid, (uint32_t)pid, 0, job->processes.len) ==
	    job->processes.len)
		vec_push(&job->processes, { .pid = pid, .parent = parent, .is_member = is_member });
}

void job_init(struct job *job, int pid, bool adopts_orphans)
{
	*job = (struct job){ .adopts_orphans = adopts_orphans,
			     .lists_children = access("/proc/thread-self/children", R_OK) == 0 };
	add_process(job, pid, 0, false);
}

void job_cleanup(struct job *job)
{
	vec_free(&job->processes);
	vec_free(&job->threads);
	idmap_cleanup(&job->process_by_pid);
	idmap_cleanup(&job->thread_by_tid);
}

static void add_usage(struct job_usage *total, const struct job_usage *part, int64_t sign)
{
	total->cpu += sign * part->cpu;
	total->kernel_cpu += sign * part->kernel_cpu;
	total->read_bytes += sign * part->read_bytes;
	total->written_bytes += sign * part->written_bytes;
}

static void add_children(struct job *job, int pid, int tid, bool is_member)
{
	char few[512];
	read_task_file(pid, tid, "children", few, sizeof(few));
	AUTO(heap)
	char *many = strlen(few) == sizeof(few) - 1
			     ? read_text("/proc/%d/task/%d/children", pid, tid)
			     : NULL;
	char *at = many ? many : few;
	for (long child; (child = strtol(at, &at, 10)) > 0;)
		add_process(job, (int)child, pid, is_member);
}

/* Looks at every process on the machine, for members, or for children where the kernel does not
 * list them. */
void job_add_members(struct job *job, const str_vec *members)
{
	AUTO(vec) int_vec pids = { 0 };
	if (members->len || !job->lists_children)
		list_numbered("/proc", &pids);
	vec_each(pid, &pids) {
		struct task_stat stat;
		if (*pid == getpid() || job_has(job, *pid) || !read_task_stat(*pid, 0, &stat))
			continue;
		const uint32_t parent = idmap_get(&job->process_by_pid, (uint32_t)stat.parent, 0);
		if (parent != NO_ID)
			add_process(job, *pid, stat.parent, job->processes.at[parent].is_member);
		else if (is_named_member(members, *pid, stat.comm))
			add_process(job, *pid, 0, true);
	}
}

struct look {
	struct job *job;
	struct glance *glance;
	struct job_activity *activity;
	VEC(struct job_thread) threads;
	struct idmap thread_by_tid;
	VEC(uint64_t) sleepers;
};

static void note_held(struct glance *glance, int pid, int tid, const struct task_stat *stat)
{
	glance->held_pid = pid;
	glance->held_tid = tid;
	memcpy(glance->held_comm, stat->comm, sizeof(glance->held_comm));
}

static void note_state(struct look *look, int pid, int tid, const struct task_stat *stat)
{
	struct glance *glance = look->glance;
	char function[sizeof(glance->held_function)];
	cpu_set_t cpus;
	switch (stat->state) {
	case 'R':
		glance->runnable++;
		if (sched_getaffinity(tid, sizeof(cpus), &cpus) == 0)
			CPU_OR(&glance->cpus, &glance->cpus, &cpus);
		if (!glance->blocked)
			note_held(glance, pid, tid, stat);
		break;
	case 'D':
		read_task_file(pid, tid, "wchan", function, sizeof(function));
		/* A parent waits like this for the child of a vfork. */
		if (strstr(function, "clone") || strstr(function, "fork"))
			break;
		glance->blocked++;
		note_held(glance, pid, tid, stat);
		COPY_TEXT(glance->held_function, streq(function, "0") ? "" : function);
		break;
	case 'T':
		glance->stopped++;
		note_held(glance, pid, tid, stat);
		break;
	case 'S':
		vec_push(&look->sleepers, pair_of((uint32_t)pid, (uint32_t)tid));
		break;
	default:
		break;
	}
}

static void measure_thread(struct look *look, int pid, int tid, bool has_history)
{
	struct job_thread now;
	if (!read_schedstat(pid, tid, &now.ran, &now.waited))
		return;
	const uint32_t known = idmap_get(&look->job->thread_by_tid, (uint32_t)tid, 0);
	const struct job_thread before = known != NO_ID ? look->job->threads.at[known]
					 : has_history	? now
							: (struct job_thread){ 0 };
	look->activity->has_schedstat = true;
	look->activity->seen_ran += MAX(now.ran - before.ran, 0);
	look->activity->seen_waited += MAX(now.waited - before.waited, 0);
	*idmap_entry(&look->thread_by_tid, (uint32_t)tid, 0) = (uint32_t)look->threads.len;
	vec_push(&look->threads, now);
}

static void measure_process(struct job *job, struct job_process *process,
			    const struct task_stat *stat)
{
	char io[256];
	clockid_t clock;
	struct timespec exact;
	const bool is_exact =
		clock_getcpuclockid(process->pid, &clock) == 0 && clock_gettime(clock, &exact) == 0;
	read_task_file(process->pid, 0, "io", io, sizeof(io));
	const int64_t read = number_after(io, "read_bytes"),
		      written = number_after(io, "write_bytes");
	process->usage = (struct job_usage){
		(is_exact ? (int64_t)timespec_ns(exact) : stat->user + stat->system) +
			stat->children_user + stat->children_system,
		stat->system + stat->children_system, MAX(read, process->usage.read_bytes),
		MAX(written, process->usage.written_bytes)
	};
	/* What a member used before it was found is no part of this run. */
	if (process->is_member && !process->was_measured)
		add_usage(&job->retired, &process->usage, -1);
	process->was_measured = true;
}

static bool look_at_process(struct look *look, size_t index)
{
	struct job *job = look->job;
	const struct job_process process = job->processes.at[index];
	AUTO(vec) int_vec tids = { 0 };
	struct task_stat stat;
	if (!read_task_stat(process.pid, 0, &stat))
		return false;
	job->processes.at[index].parent = stat.parent;
	if (look->activity)
		measure_process(job, &job->processes.at[index], &stat);
	if (stat.threads > 1)
		threads_of_process(process.pid, &tids);
	else
		vec_push(&tids, process.pid);
	vec_each(tid, &tids) {
		if (*tid != process.pid && !read_task_stat(process.pid, *tid, &stat))
			continue;
		note_state(look, process.pid, *tid, &stat);
		if (look->activity)
			measure_thread(look, process.pid, *tid,
				       process.is_member && !process.was_measured);
		if (job->lists_children)
			add_children(job, process.pid, *tid, process.is_member);
	}
	return true;
}

static bool sleepers_only_wait(const struct look *look)
{
	vec_each(sleeper, &look->sleepers) {
		char function[48];
		read_task_file((int)(*sleeper >> 32), (int)(uint32_t)*sleeper, "wchan", function,
			       sizeof(function));
		if (!streq(function, "do_wait") && !strstr(function, "sigsuspend"))
			return false;
	}
	return true;
}

static void drop_ended(struct job *job)
{
	size_t kept = 0;
	idmap_cleanup(&job->process_by_pid);
	vec_each(process, &job->processes) {
		if (!process->pid)
			continue;
		*idmap_entry(&job->process_by_pid, (uint32_t)process->pid, 0) = (uint32_t)kept;
		job->processes.at[kept++] = *process;
	}
	job->processes.len = kept;
}

void job_look(struct job *job, struct glance *glance, struct job_activity *activity)
{
	struct look look = { .job = job, .glance = glance, .activity = activity };
	bool some_ended = false;
	*glance = (struct glance){ 0 };
	if (job->adopts_orphans && activity)
		add_children(job, getpid(), getpid(), false);
	for (size_t i = 0; i < job->processes.len; i++) {
		if (job->processes.at[i].pid && look_at_process(&look, i))
			continue;
		struct job_process *ended = &job->processes.at[i];
		if (!job_has(job, ended->parent))
			add_usage(&job->retired, &ended->usage, 1);
		ended->pid = 0;
		some_ended = true;
	}
	if (some_ended)
		drop_ended(job);
	glance->others_only_wait =
		glance->stopped && !glance->runnable && sleepers_only_wait(&look);
	vec_free(&look.sleepers);
	if (!activity)
		return;
	activity->total = job->retired;
	vec_each(process, &job->processes)
		add_usage(&activity->total, &process->usage, 1);
	job->threads.len = 0;
	vec_append(&job->threads, look.threads.at, look.threads.len);
	vec_free(&look.threads);
	idmap_cleanup(&job->thread_by_tid);
	job->thread_by_tid = look.thread_by_tid;
}

void job_retire(struct job *job, int pid, const struct rusage *usage)
{
	enum { BLOCK = 512 };
	const int64_t kernel_cpu = (int64_t)timeval_ns(usage->ru_stime);
	add_process(job, pid, 0, false);
	struct job_process *process =
		&job->processes.at[idmap_get(&job->process_by_pid, (uint32_t)pid, 0)];
	process->usage =
		(struct job_usage){ (int64_t)timeval_ns(usage->ru_utime) + kernel_cpu, kernel_cpu,
				    usage->ru_inblock * BLOCK, usage->ru_oublock * BLOCK };
	process->parent = process->pid = 0;
}

size_t job_kill(struct job *job, int signal)
{
	struct glance glance;
	size_t count = 0;
	job_add_members(job, &(str_vec){ 0 });
	job_look(job, &glance, &(struct job_activity){ 0 });
	vec_each(process, &job->processes)
		count += !process->is_member && kill(process->pid, signal) == 0;
	return count;
}
