/*
 * A model of the scheduler: what each of the job's threads is doing, and who holds each CPU.
 * Every step takes constant time, and memory follows the threads that are alive.
 */
#pragma once

#include <sched.h>

#include "health/culprits.h"
#include "health/judge.h"

enum thread_state {
	THREAD_SLEEPING,
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_BLOCKED,
	THREAD_STOPPED,
	THREAD_STATE_COUNT,
	THREAD_DEAD = THREAD_STATE_COUNT
};
extern const char *const thread_state_names[THREAD_STATE_COUNT];

/* 16 bytes, as the kernel keeps them. */
struct comm {
	char text[16];
};

struct sched_thread {
	int32_t pid, tid;
	struct comm comm;
	enum thread_state state;
	uint32_t cpu;
	uint64_t since, guest_since;
	uint64_t time_in[THREAD_STATE_COUNT], guest_time;
	double contended_mark;
	int32_t waker; /* the thread that ended its longest sleep */
	uint64_t longest_sleep;
	uint32_t device; /* of its last request to a disk */
	char blocked_in[48];
};

/* Told of each stretch that a thread spends in one state. Embed it. */
struct slice_listener {
	void (*slice)(struct slice_listener *listener, const struct sched_thread *thread,
		      uint64_t origin, uint64_t end);
};

enum holder { HELD_BY_NOBODY, HELD_BY_JOB, HELD_BY_KERNEL, HELD_BY_OTHER };

struct sched_cpu {
	enum holder holder;
	int32_t tid;
	struct comm last_other;
	uint32_t waiters;
	bool is_usable;
	uint64_t job_time, used_at;
	double share_mark, owed;
};

struct sched_totals {
	double active, demand, ran, waited, contended, blocked, stopped; /* nanoseconds */
};

struct sched {
	bool sees_all_cpus;  /* or only the job's own switches */
	bool knows_affinity; /* otherwise a CPU is usable while the job has lately used it */
	struct slice_listener *listener;
	uint64_t origin, now;
	struct sched_totals totals;
	struct culprits culprits;
	struct worst_stalls stalls;
	VEC(struct sched_thread) threads, ended;
	struct idmap thread_by_tid;

	VEC(struct sched_cpu) cpus;
	int64_t in_state[THREAD_STATE_COUNT];
	int64_t usable, usable_idle, usable_taken, taken_with_waiters, waiting_on_idle;
	double share; /* the loss that each taken CPU has answered for so far */
	uint64_t next_review;
};

void sched_cleanup(struct sched *sched);
/* Moves the clock. Call it before each change. */
void sched_advance(struct sched *sched, uint64_t time);

/* NULL for a thread that is not the job's. Valid until a thread is added or ends. */
static inline struct sched_thread *sched_find(const struct sched *sched, int32_t tid)
{
	const uint32_t index = idmap_get(&sched->thread_by_tid, (uint32_t)tid, 0);
	return index == NO_ID ? NULL : &sched->threads.at[index];
}

struct sched_thread *sched_adopt(struct sched *sched, int32_t pid, int32_t tid, const char *comm);
void sched_set_state(struct sched *sched, struct sched_thread *thread, enum thread_state state,
		     uint32_t cpu);
/* The CPU passes to `tid`, whose `comm` is NULL if it is the job's. `previous_pid` is the process
 * of the thread that leaves it. */
void sched_hand_over(struct sched *sched, uint32_t number, int32_t previous_pid, int32_t tid,
		     const struct comm *comm);
void sched_set_usable(struct sched *sched, const cpu_set_t *cpus);
/* After a gap in the evidence, nobody's state is known. */
void sched_forget(struct sched *sched);
/* Settles all accounts, and leaves the busiest threads in `ended`, busiest first. */
void sched_finish(struct sched *sched);
