#include "health/sched.h"

const char *const thread_state_names[THREAD_STATE_COUNT] = { "sleeping", "running", "runnable",
							     "blocked", "stopped" };

enum { KEPT_THREADS = 100 };
#define REVIEW_NS (250 * NS_PER_MS)

void sched_cleanup(struct sched *sched)
{
	culprits_cleanup(&sched->culprits);
	vec_free(&sched->threads);
	vec_free(&sched->ended);
	vec_free(&sched->cpus);
	idmap_cleanup(&sched->thread_by_tid);
}

/* Adds or takes away one CPU's part in the running counts. */
static inline void count_cpu(struct sched *sched, const struct sched_cpu *cpu, int64_t sign)
{
	const bool is_taken = cpu->holder == HELD_BY_OTHER && (cpu->is_usable || cpu->waiters);
	sched->usable += sign * cpu->is_usable;
	sched->usable_idle += sign * (cpu->is_usable && cpu->holder == HELD_BY_NOBODY);
	sched->usable_taken += sign * is_taken;
	sched->taken_with_waiters += sign * (is_taken && cpu->waiters);
	sched->waiting_on_idle += cpu->holder == HELD_BY_NOBODY || cpu->holder == HELD_BY_KERNEL
					  ? sign * cpu->waiters
					  : 0;
}

/* Charges whoever holds the CPU, before anything about it changes. */
static inline struct sched_cpu *open_cpu(struct sched *sched, uint32_t number)
{
	vec_cover(&sched->cpus, number);
	struct sched_cpu *cpu = &sched->cpus.at[number];
	if (cpu->holder == HELD_BY_OTHER && (cpu->is_usable || cpu->waiters) &&
	    sched->share > cpu->share_mark)
		cpu->owed += sched->share - cpu->share_mark;
	cpu->share_mark = sched->share;
	count_cpu(sched, cpu, -1);
	return cpu;
}

static void set_usable(struct sched *sched, uint32_t number, bool is_usable)
{
	struct sched_cpu *cpu = open_cpu(sched, number);
	cpu->is_usable = is_usable;
	count_cpu(sched, cpu, 1);
}

void sched_set_usable(struct sched *sched, const cpu_set_t *cpus)
{
	sched->knows_affinity = true;
	for (uint32_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (cpu < sched->cpus.len || CPU_ISSET(cpu, cpus))
			set_usable(sched, cpu, CPU_ISSET(cpu, cpus));
}

/* A moment on a CPU, as before a command pins itself, does not show that the job can use it. */
static void review_usable(struct sched *sched)
{
	for (uint32_t number = 0; number < sched->cpus.len; number++) {
		struct sched_cpu *cpu = &sched->cpus.at[number];
		if (cpu->job_time >= 10 * NS_PER_MS || cpu->holder == HELD_BY_JOB)
			cpu->used_at = sched->now;
		cpu->job_time = 0;
		set_usable(sched, number,
			   cpu->used_at && sched->now - cpu->used_at < 8 * REVIEW_NS);
	}
	sched->next_review = sched->now + REVIEW_NS;
}

void sched_advance(struct sched *sched, uint64_t time)
{
	/* A leap of over a year is damage, and would overflow the totals. */
	if (time <= sched->now || (sched->now && time - sched->now > NS_PER_SEC * 86400 * 400))
		return;
	const double elapsed = sched->now ? (double)(time - sched->now) : 0;
	const int64_t running = sched->in_state[THREAD_RUNNING],
		      waiting = sched->in_state[THREAD_RUNNABLE];
	struct sched_totals *totals = &sched->totals;
	sched->now = time;
	if (running + waiting) {
		totals->active += elapsed;
		totals->ran += elapsed * (double)running;
		totals->waited += elapsed * (double)waiting;
		totals->demand += elapsed * (double)MAX(MIN(running + waiting, sched->usable),
							MAX(running, 1));
	} else if (sched->in_state[THREAD_BLOCKED]) {
		totals->blocked += elapsed;
	} else if (sched->in_state[THREAD_STOPPED] && !sched->in_state[THREAD_SLEEPING]) {
		totals->stopped += elapsed;
	}
	/* The CPUs that the job would be using, were the others not on them. */
	const int64_t denied = MIN(sched->usable_taken,
				   MAX(sched->taken_with_waiters,
				       waiting - sched->waiting_on_idle - sched->usable_idle));
	if (denied > 0) {
		const double lost = elapsed * (double)denied / (double)(denied + running);
		totals->contended += lost;
		sched->share += lost / (double)sched->usable_taken;
	}
	if (!sched->knows_affinity && time >= sched->next_review)
		review_usable(sched);
}

struct sched_thread *sched_adopt(struct sched *sched, int32_t pid, int32_t tid, const char *comm)
{
	const uint32_t index =
		idmap_intern(&sched->thread_by_tid, (uint32_t)tid, 0, sched->threads.len);
	if (index == sched->threads.len) {
		vec_push(&sched->threads,
			 { .pid = pid, .tid = tid, .state = THREAD_SLEEPING, .since = sched->now });
		sched->in_state[THREAD_SLEEPING]++;
	}
	COPY_TEXT(sched->threads.at[index].comm.text, comm);
	return &sched->threads.at[index];
}

static void change_waiters(struct sched *sched, uint32_t number, uint32_t change)
{
	struct sched_cpu *cpu = open_cpu(sched, number);
	cpu->waiters += change;
	count_cpu(sched, cpu, 1);
}

/* A wait behind the job's own threads is no stall. */
static void note_wait(struct sched *sched, const struct sched_thread *thread)
{
	const double length = (double)(sched->now - thread->since);
	const double contended = (sched->sees_all_cpus ? sched->totals.contended
						       : sched->totals.active - sched->totals.ran) -
				 thread->contended_mark;
	if (contended < (double)NS_PER_MS ||
	    (sched->stalls.count == WORST_STALLS &&
	     contended / 1e9 <= sched->stalls.all[WORST_STALLS - 1].lost))
		return;
	struct stall stall = { .cause = CAUSE_CONTENTION,
			       .tid = thread->tid,
			       .start = (double)(int64_t)(thread->since - sched->origin) / 1e9,
			       .length = length / 1e9,
			       .lost = contended / 1e9 };
	COPY_TEXT(stall.comm, thread->comm.text);
	COPY_TEXT(stall.detail, sched->cpus.at[thread->cpu].last_other.text);
	worst_stalls_offer(&sched->stalls, &stall);
}

static uint64_t busy_time(const struct sched_thread *thread)
{
	return thread->time_in[THREAD_RUNNING] + thread->time_in[THREAD_RUNNABLE] +
	       thread->time_in[THREAD_BLOCKED];
}

DEFINE_ORDER(busiest_first, struct sched_thread)
{
	return busy_time(a) != busy_time(b) ? ORDER(busy_time(b), busy_time(a))
					    : ORDER(a->tid, b->tid);
}

static void keep_busiest(struct sched *sched)
{
	vec_sort(&sched->ended, busiest_first);
	sched->ended.len = MIN(sched->ended.len, KEPT_THREADS);
}

static void retire(struct sched *sched, struct sched_thread *thread)
{
	vec_push(&sched->ended, *thread);
	if (sched->ended.len >= (size_t)4 * KEPT_THREADS)
		keep_busiest(sched);
	idmap_remove(&sched->thread_by_tid, (uint32_t)thread->tid, 0);
	*thread = sched->threads.at[--sched->threads.len];
	if (thread != sched->threads.at + sched->threads.len)
		*idmap_entry(&sched->thread_by_tid, (uint32_t)thread->tid, 0) =
			(uint32_t)(thread - sched->threads.at);
}

void sched_set_state(struct sched *sched, struct sched_thread *thread, enum thread_state state,
		     uint32_t cpu)
{
	const uint64_t elapsed = thread->since ? sched->now - thread->since : 0;
	if (thread->state == THREAD_RUNNABLE)
		change_waiters(sched, thread->cpu, UINT32_MAX);
	if (state == THREAD_RUNNABLE)
		change_waiters(sched, cpu, 1);
	if (state == thread->state) {
		thread->cpu = cpu;
		return;
	}
	if (thread->state == THREAD_RUNNABLE)
		note_wait(sched, thread);
	else if (thread->state == THREAD_RUNNING && thread->cpu < sched->cpus.len)
		sched->cpus.at[thread->cpu].job_time += elapsed;
	if (sched->listener && elapsed)
		sched->listener->slice(sched->listener, thread, sched->origin, sched->now);
	thread->time_in[thread->state] += elapsed;
	sched->in_state[thread->state]--;
	if (state == THREAD_DEAD) {
		retire(sched, thread);
		return;
	}
	sched->in_state[state]++;
	thread->state = state;
	thread->cpu = cpu;
	thread->since = sched->now;
	thread->contended_mark = sched->sees_all_cpus ? sched->totals.contended
						      : sched->totals.active - sched->totals.ran;
}

/* These work for whoever makes them, which may well be the job. The recorder is not the runner's
 * doing either. */
static bool is_housekeeping(const struct comm *comm)
{
	static const char *const prefixes[] = {
		"kworker/", "ksoftirqd/", "migration/", "rcu_",
		"jbd2/",    "kswapd",	  "kcompactd",	"xfsaild/"
	};
	array_each(prefix, prefixes)
		if (comm->text[0] == (*prefix)[0] &&
		    strncmp(comm->text, *prefix, strlen(*prefix)) == 0)
			return true;
	return strncmp(comm->text, "tprof", sizeof(comm->text)) == 0 ||
	       strncmp(comm->text, "perf", sizeof(comm->text)) == 0;
}

void sched_hand_over(struct sched *sched, uint32_t number, int32_t previous_pid, int32_t tid,
		     const struct comm *comm)
{
	struct sched_cpu *cpu = open_cpu(sched, number);
	if (cpu->owed > 0)
		culprits_add(&sched->culprits, previous_pid > 0 ? previous_pid : cpu->tid,
			     cpu->last_other.text, cpu->owed / 1e9);
	cpu->owed = 0;
	cpu->tid = tid;
	cpu->holder = !tid		      ? HELD_BY_NOBODY
		      : !comm		      ? HELD_BY_JOB
		      : is_housekeeping(comm) ? HELD_BY_KERNEL
					      : HELD_BY_OTHER;
	if (comm && cpu->holder == HELD_BY_OTHER) {
		cpu->last_other = *comm;
		cpu->last_other.text[sizeof(comm->text) - 1] = '\0';
	}
	count_cpu(sched, cpu, 1);
}

void sched_forget(struct sched *sched)
{
	vec_each(thread, &sched->threads)
		sched_set_state(sched, thread, THREAD_SLEEPING, 0);
	for (uint32_t cpu = 0; cpu < sched->cpus.len; cpu++)
		sched_hand_over(sched, cpu, 0, 0, NULL);
}

void sched_finish(struct sched *sched)
{
	sched_forget(sched);
	while (sched->threads.len)
		sched_set_state(sched, vec_last(&sched->threads), THREAD_DEAD, 0);
	keep_busiest(sched);
}
