#include "health/watch.h"

#include <time.h>

#include "base/file.h"

/*
 * Glances come as often as the first share of one CPU allows, between the two intervals. Where
 * thousands of threads make them dear, the second share is a limit even so.
 */
enum { COST_TO_INTERVAL = 150, COST_TO_LEAST_INTERVAL = 50 };
#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)
#define LONGEST_INTERVAL_NS NS_PER_SEC
/* A glance that is later than this, for no reason of tprof's own, means that everything stood
 * still. */
#define PAUSE_NS (150 * NS_PER_MS)

static int64_t clock_of(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (int64_t)timespec_ns(now);
}

static uint64_t time_suspended(void)
{
	return (uint64_t)clock_of(CLOCK_BOOTTIME) - monotonic_ns() + NS_PER_MS;
}

static int64_t own_wait(void)
{
	int64_t ran, waited;
	read_schedstat(getpid(), getpid(), &ran, &waited);
	return waited;
}

static int64_t own_major_faults(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_majflt;
}

void watch_init(struct watch *watch, const struct health_limits *limits, int pid,
		bool adopts_orphans)
{
	*watch = (struct watch){ .pid = pid, .suspended_ns = time_suspended() };
	judge_init(&watch->judge, limits);
	job_init(&watch->job, pid, adopts_orphans);
	sched_getaffinity(0, sizeof(watch->last_cpus), &watch->last_cpus);
	cgroups_init(&watch->cgroups, "");
	cgroups_follow(&watch->cgroups, pid);
	if (limits->members.len) {
		job_add_members(&watch->job, &limits->members);
		job_look(&watch->job, &watch->last_held, &(struct job_activity){ 0 });
	}
	machine_counters_read("", &watch->before);
	watch->own_cpu = clock_of(CLOCK_PROCESS_CPUTIME_ID);
	watch->own_wait = own_wait();
	watch->own_major_faults = own_major_faults();
	watch->started_ns = watch->glanced_ns = monotonic_ns();
	watch->next_glance_ns = watch->started_ns + SHORTEST_INTERVAL_NS;
}

void watch_cleanup(struct watch *watch)
{
	job_cleanup(&watch->job);
	neighbours_cleanup(&watch->neighbours);
	machine_counters_cleanup(&watch->before);
	machine_counters_cleanup(&watch->after);
	cgroups_cleanup(&watch->cgroups);
}

static bool is_paused(const struct watch *watch, const struct glance *glance)
{
	if (glance->runnable)
		return false;
	/* A thread in the older freezer looks blocked, and one in the newer looks asleep. */
	return glance->others_only_wait || cgroups_are_frozen(&watch->cgroups);
}

/* Takes the glance to hold for the time since the last one. */
static void add_glance(struct watch *watch, const struct glance *glance, int64_t elapsed)
{
	struct window_numbers *is = &watch->open.is;
	const int64_t cpus = MAX(CPU_COUNT(&glance->cpus), 1),
		      runnable = MIN((int64_t)glance->runnable, cpus);
	CPU_OR(&watch->cpus, &watch->cpus, &glance->cpus);
	if (glance->held_tid && (glance->blocked || !watch->last_held.blocked))
		watch->last_held = *glance;
	if (is_paused(watch, glance)) {
		is->paused += elapsed;
		return;
	}
	is->active += runnable ? elapsed : 0;
	is->demand += runnable * elapsed;
	if (glance->blocked && runnable < cpus)
		is->blocked += elapsed * glance->blocked / (glance->blocked + runnable);
}

static void add_job_activity(struct watch *watch, const struct job_activity *activity)
{
	struct window_numbers *is = &watch->open.is;
	struct job_usage *used = &watch->used;
	const struct job_usage *total = &activity->total;
	/* The total dips for a moment when a child is waited for in the middle of a look. */
	is->ran = MAX(total->cpu - used->cpu, activity->seen_ran);
	is->ran_in_kernel = MIN(MAX(total->kernel_cpu - used->kernel_cpu, 0), is->ran);
	is->own_read_bytes = MAX(total->read_bytes - used->read_bytes, 0);
	is->own_bytes = is->own_read_bytes + MAX(total->written_bytes - used->written_bytes, 0);
	*used = (struct job_usage){ MAX(used->cpu + is->ran - is->length, total->cpu),
				    MAX(used->kernel_cpu, total->kernel_cpu),
				    MAX(used->read_bytes, total->read_bytes),
				    MAX(used->written_bytes, total->written_bytes) };
	/* A wait is counted only once it is over, and not at all for a thread that has gone. */
	const bool saw_all = activity->has_schedstat &&
			     activity->seen_ran >= is->ran - is->ran / 20 &&
			     is->ran >= is->active / 10;
	/* Glances tend to fall just after a wake-up. What was neither running nor waiting was still
	 * blocked. */
	if (saw_all && is->blocked && is->demand == is->active)
		is->blocked += MAX(is->active - is->ran - activity->seen_waited, 0);
	is->wait_bound = saw_all ? activity->seen_waited + activity->seen_waited / 4 : UNBOUNDED;
}

static void name_neighbours(struct watch *watch, double lost, bool is_last)
{
	struct neighbours *neighbours = &watch->neighbours;
	const struct window_numbers *is = &watch->open.is;
	const uint64_t age = monotonic_ns() - neighbours->scanned_at_ns;
	if (lost > 0 && !is->is_traced) {
		neighbours->unassigned_lost += lost;
		neighbours->unassigned_foreign += (double)MAX(is->foreign, 0) / 1e9;
	}
	/* Scanning is dear, so a quiet run does none, and a long one does less as it goes on. */
	const bool is_due = is_last || age >= MIN((uint64_t)is->start / 8, 2 * NS_PER_SEC);
	if (is_due &&
	    neighbours->unassigned_lost > 0.05 * (double)MIN(age, (uint64_t)WINDOW_NS) / 1e9)
		neighbours_scan(neighbours, &watch->job, &watch->last_cpus);
}

static void close_window(struct watch *watch, const struct job_activity *activity, int64_t gap,
			 bool is_last)
{
	struct window *window = &watch->open;
	struct window_numbers *is = &window->is;
	const int64_t own_cpu = clock_of(CLOCK_PROCESS_CPUTIME_ID);
	if (CPU_COUNT(&watch->cpus))
		watch->last_cpus = watch->cpus;
	is->cpus = CPU_COUNT(&watch->last_cpus);
	is->tid = watch->last_held.held_tid;
	COPY_TEXT(window->comm, watch->last_held.held_comm);
	COPY_TEXT(window->function, watch->last_held.held_function);
	add_job_activity(watch, activity);
	cgroups_fill(&watch->cgroups, is);
	machine_counters_read("", &watch->after);
	const char *disk = machine_counters_fill(&watch->before, &watch->after, &watch->last_cpus,
						 own_cpu - watch->own_cpu, is);
	if (disk && is->blocked)
		COPY_TEXT(watch->busiest_disk, disk);
	/* Whatever the job got done while tprof stood still was no pause for the job. */
	if (gap) {
		is->paused += MAX(gap - MAX(is->ran - is->demand, 0) - is->throttled, 0);
		is->steal = MAX(is->steal - is->cpus * gap, 0);
	}
	if (watch->refiner)
		watch->refiner->refine(watch->refiner, window, &watch->last_held,
				       &watch->last_cpus);
	name_neighbours(watch, judge_add(&watch->judge, window), is_last);

	const struct machine_counters spare = watch->before;
	watch->before = watch->after;
	watch->after = spare;
	watch->own_cpu = own_cpu;
	watch->own_wait = own_wait();
	watch->own_major_faults = own_major_faults();
	watch->last_held.blocked = 0;
	CPU_ZERO(&watch->cpus);
	*window = (struct window){ .is.start = is->start + is->length };
}

static int64_t find_gap(struct watch *watch, uint64_t now)
{
	if (now < watch->next_glance_ns + PAUSE_NS || own_major_faults() != watch->own_major_faults)
		return 0;
	const int64_t gap = (int64_t)(now - watch->next_glance_ns) - (own_wait() - watch->own_wait);
	return gap > (int64_t)PAUSE_NS ? gap : 0;
}

static void look(struct watch *watch, uint64_t now, bool is_last)
{
	const uint64_t suspended = time_suspended();
	const int64_t asleep = suspended > watch->suspended_ns + PAUSE_NS
				       ? (int64_t)(suspended - watch->suspended_ns)
				       : 0;
	const int64_t elapsed = (int64_t)(now - watch->glanced_ns), gap = find_gap(watch, now);
	struct window_numbers *is = &watch->open.is;
	is->length += elapsed + asleep;
	is->paused += asleep;
	watch->suspended_ns += (uint64_t)asleep;
	watch->glanced_ns = now;
	const bool closes = is_last || gap || is->length >= WINDOW_NS;
	struct job_activity activity = { 0 };
	struct glance glance;
	job_look(&watch->job, &glance, closes ? &activity : NULL);
	/* A command that has just ended was running. */
	if (is_last && !glance.runnable)
		glance = (struct glance){ .runnable = 1 };
	add_glance(watch, &glance, elapsed - gap);
	/* A command may move to other cgroups, usually as it starts. */
	if (!is_last && (closes || watch->glances == 0 || watch->glances == 2))
		cgroups_follow(&watch->cgroups, glance.held_pid ? glance.held_pid : watch->pid);
	watch->glances++;
	if (closes)
		close_window(watch, &activity, gap, is_last);
}

void watch_poll(struct watch *watch)
{
	const uint64_t now = monotonic_ns();
	if (now < watch->next_glance_ns)
		return;
	if (now >= watch->next_member_search_ns) {
		job_add_members(&watch->job, &watch->judge.limits->members);
		watch->next_member_search_ns =
			now + MAX(100 * NS_PER_MS, COST_TO_INTERVAL * (monotonic_ns() - now));
	}
	const int64_t cpu_before = clock_of(CLOCK_THREAD_CPUTIME_ID);
	const bool was_open = watch->open.is.length > 0;
	look(watch, now, false);
	/* Closing a window costs more than a glance, but comes at its own pace. */
	const uint64_t cost = (uint64_t)(clock_of(CLOCK_THREAD_CPUTIME_ID) - cpu_before) /
			      (was_open && !watch->open.is.length ? 4 : 1);
	const uint64_t interval = MIN(MAX(cost * COST_TO_INTERVAL, SHORTEST_INTERVAL_NS),
				      MAX(cost * COST_TO_LEAST_INTERVAL, LONGEST_INTERVAL_NS));
	const bool relaxes = watch->is_casual && (watch->glances > 3 || interval >= WINDOW_NS);
	const uint64_t pause = relaxes ? 4 * interval : interval;
	/* An uneven pace cannot fall into step with the job's own timers. */
	watch->next_glance_ns = monotonic_ns() + pause * 3 / 4 + idmap_hash(now, 0) % (pause / 2);
}

void watch_finish(struct watch *watch, const struct workload *workload)
{
	job_retire(&watch->job, watch->pid, &workload->usage);
	look(watch, monotonic_ns(), true);
	judge_finish(&watch->judge);
}

void watch_add_note(const struct watch *watch, note_vec *notes)
{
	const struct judge *judge = &watch->judge;
	if (judge_verdict(judge) != VERDICT_STARVED)
		return;
	note_add(notes, "starved",
		 "this run was starved: it lost %.2f s of %.2f s, mostly because %s",
		 judge_lost(judge), judge->wall, causes[judge_worst_cause(judge)].description);
	note_hint(notes, "measure again on a quiet machine; `tprof health` names the culprits");
}
