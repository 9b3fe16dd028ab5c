/*
 * What is known about a fifth of a second of a run. Every kind of evidence comes down to these,
 * and the verdict depends on nothing else. Times are nanoseconds.
 */
#pragma once

#include "base/buf.h"

#define WINDOW_NS ((int64_t)(200 * NS_PER_MS))
#define UNBOUNDED INT64_MAX

struct window_numbers {
	int64_t start, length; /* from the start of the run */
	int64_t cpus;	       /* that the job's busy threads may use */

	int64_t active; /* some thread was runnable */
	int64_t demand; /* runnable threads, up to one for each CPU, summed over time */
	int64_t ran, ran_in_kernel;
	int64_t wait_bound; /* the most that its threads can have waited for a CPU */
	int64_t preempted;  /* demand that switch records show to have gone unmet */
	int64_t foreign;    /* others' time on its CPUs; rounding can make it negative */
	int64_t steal;
	int64_t quota_millicpus, throttled; /* the quota is 0 when there is none */

	int64_t is_traced; /* tracepoints covered it, and measured `contended` */
	int64_t contended;

	int64_t blocked,
		blocked_bound; /* held up in the kernel; the most of that which was for I/O */
	int64_t own_bytes, own_read_bytes, disk_bytes, disk_requests;
	int64_t limit_bytes_per_second, limit_requests_per_second; /* 0 when there is none */
	int64_t is_reclaiming, refault_bytes, memory_stall;
	int64_t paused;

	int64_t lacks_cpu_counters, lacks_disk_counters;
	int64_t tid; /* the thread that was last seen held up */
};

struct window {
	struct window_numbers is;
	char comm[16], function[48]; /* that thread, and where it was blocked */
};

/* As one line of a recording's EXTRA_HEALTH. */
void window_encode(const struct window *window, byte_buf *out);
bool window_decode(char *line, struct window *window);

#define COPY_TEXT(array, text) snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)
