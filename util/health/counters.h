/* The machine's and the cgroups' running totals. `root` stands before every path, so that tests can
 * use snapshots. */
#pragma once

#include <sched.h>

#include "health/window.h"

struct cpu_times {
	int64_t idle, io_wait, steal; /* idle includes waiting for I/O */
	bool is_online;
};

struct disk {
	char name[32];
	int64_t bytes, requests;
};

struct machine_counters {
	VEC(struct cpu_times) cpus;
	VEC(struct disk) disks;
	bool has_cpu_times;
	int64_t cpu_pressure, io_pressure, memory_pressure; /* -1 when it is switched off */
	int64_t reclaimed_pages, refault_pages;
};

/* Reuses the memory of a zeroed or earlier reading. */
void machine_counters_read(const char *root, struct machine_counters *counters);
void machine_counters_cleanup(struct machine_counters *counters);
/*
 * Fills in what the machine did between two readings. The window has its length and the job's own
 * figures already, and `own_cpu` is the CPU time that tprof used. Returns the busiest disk.
 */
const char *machine_counters_fill(const struct machine_counters *before,
				  const struct machine_counters *after, const cpu_set_t *usable,
				  int64_t own_cpu, struct window_numbers *is);

/* The number after `key` at the start of a line, or -1. */
int64_t number_after(const char *text, const char *key);
/* The time that some task was stalled, from a pressure file, or -1. */
int64_t read_pressure(const char *folder, const char *file);

struct cgroup_mount {
	char *controllers; /* "" for version 2 */
	char *root, *path;
};

struct cgroup {
	char *path;
	bool is_leaf;
	int64_t throttled, memory_pressure; /* at the last look, or -1 */
};

struct cgroups {
	const char *root;
	VEC(struct cgroup_mount) mounts;
	VEC(struct cgroup) all;
};

void cgroups_init(struct cgroups *cgroups, const char *root);
void cgroups_cleanup(struct cgroups *cgroups);
/* From now on, watches this process's cgroups and their ancestors, of both versions. */
void cgroups_follow(struct cgroups *cgroups, int pid);
/* Fills in their limits, and what they did since the last call. */
void cgroups_fill(struct cgroups *cgroups, struct window_numbers *is);
bool cgroups_are_frozen(const struct cgroups *cgroups);
