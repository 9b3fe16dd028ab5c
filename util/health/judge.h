/* Turns windows of evidence into lost time by cause, and a verdict. Its memory does not grow with
 * the run. */
#pragma once

#include "base/error.h"
#include "base/idmap.h"
#include "health/window.h"

enum cause {
	CAUSE_CONTENTION,
	CAUSE_QUOTA,
	CAUSE_IO,
	CAUSE_MEMORY,
	CAUSE_STEAL,
	CAUSE_PAUSED,
	CAUSE_COUNT
};
enum verdict { VERDICT_HEALTHY, VERDICT_STARVED, VERDICT_UNKNOWN };

struct cause_info {
	const char *kind, *description;
};
extern const struct cause_info causes[CAUSE_COUNT];
extern const char *const verdict_names[];

struct health_limits {
	double max_lost_percent;
	uint64_t min_lost_ns;  /* a smaller loss is noise, whatever its share */
	uint64_t max_stall_ns; /* lost in one unbroken bad stretch */
	double expect_cpus;
	/* The slowest disk that is still sound. */
	uint64_t disk_latency_ns;
	int64_t disk_bytes_per_second;
	str_vec members; /* names or pids of processes that belong to the job without being its
			    children */
};

#define USUAL_HEALTH_LIMITS                                                      \
	{                                                                        \
		15, 100 * NS_PER_MS, 3 * NS_PER_SEC, 1, 5 * NS_PER_MS, 25 << 20, \
		{                                                                \
			0                                                        \
		}                                                                \
	}

struct stall {
	enum cause cause;
	int32_t tid;
	double start, length, lost; /* seconds */
	char comm[16], detail[48];  /* who held the CPU, or where the thread was blocked */
};

enum { WORST_STALLS = 10, TIMELINE_SLOTS = 120 };

struct worst_stalls {
	struct stall all[WORST_STALLS]; /* worst first */
	size_t count;
};
void worst_stalls_offer(struct worst_stalls *worst, const struct stall *stall);

struct judge {
	const struct health_limits *limits;
	/* Seconds. */
	double wall, lost[CAUSE_COUNT], unexplained_wait, unexplained_block, longest_stall;
	double quota_cpus; /* the smallest seen, or 0 */
	bool lacks_cpu_counters;
	struct worst_stalls stalls;
	double slot_seconds, timeline[TIMELINE_SLOTS][CAUSE_COUNT];

	struct stall current;
	double largest_quota, disk_allowance, unwritten_bytes;
	/* Counters tick coarsely, so what one window overstates is carried into the next. */
	double deficit_carry, foreign_carry, quota_carry, throttled_carry, idle_carry;
};

void judge_init(struct judge *judge, const struct health_limits *limits);
/* Returns the seconds that the window lost to other processes. */
double judge_add(struct judge *judge, const struct window *window);
/* Call after the last window. */
void judge_finish(struct judge *judge);
double judge_lost(const struct judge *judge);
enum cause judge_worst_cause(const struct judge *judge);
/* Whether no later window can make the run healthy. */
bool judge_is_certain(const struct judge *judge);
enum verdict judge_verdict(const struct judge *judge);
/* For an unknown verdict. */
const char *judge_doubt(const struct judge *judge);
