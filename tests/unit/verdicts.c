/* Verdicts from snapshots of counters that this machine may not have: steal, and both versions of
 * cgroups. */
#include <fcntl.h>

#include "base/file.h"
#include "health/counters.h"
#include "health/judge.h"
#include "tests/unit/unit.h"

#define MS ((int64_t)NS_PER_MS)

struct snapshot_file {
	const char *path;
	const char *before; /* the text ahead of a counter */
	int64_t step;	    /* by which that grows in each window; 0 for a file without one */
};

static void write_snapshot(const char *root, const struct snapshot_file *file, int64_t windows)
{
	for (; file->path; file++) {
		AUTO(heap) char *path = must_asprintf("%s/%s", root, file->path);
		AUTO(heap) char *folder = path_folder(path);
		assert_int_equal(make_folders(folder, 0700), 0);
		AUTO(fd) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
		dprintf(fd, "%s", file->before);
		if (file->step)
			dprintf(fd, "%" PRId64 "\n", file->step * windows);
	}
}

/* Judges two seconds in which the job does `job` in each window, on CPU 0. */
static struct judge judge_snapshots(const char *name, const struct snapshot_file *files,
				    struct window_numbers job, const struct health_limits *limits)
{
	AUTO(heap) char *root = must_asprintf("%s/%s", getenv("HOME"), name);
	AUTO(machine_counters) struct machine_counters before = { 0 };
	AUTO(machine_counters) struct machine_counters after = { 0 };
	AUTO(cgroups) struct cgroups cgroups;
	struct judge judge;
	cpu_set_t usable;
	CPU_ZERO(&usable);
	CPU_SET(0, &usable);
	judge_init(&judge, limits);
	write_snapshot(root, files, 0);
	cgroups_init(&cgroups, root);
	cgroups_follow(&cgroups, 1);
	for (int64_t count = 0; count < 10; count++) {
		struct window window = { .is = job };
		window.is.start = count * WINDOW_NS;
		window.is.length = WINDOW_NS;
		window.is.wait_bound = UNBOUNDED;
		machine_counters_read(root, &before);
		write_snapshot(root, files, count + 1);
		machine_counters_read(root, &after);
		cgroups_fill(&cgroups, &window.is);
		machine_counters_fill(&before, &after, &usable, 0, &window.is);
		judge_add(&judge, &window);
	}
	judge_finish(&judge);
	return judge;
}

static const struct health_limits usual = USUAL_HEALTH_LIMITS;
static const struct window_numbers half_served = {
	.cpus = 1, .active = 200 * MS, .demand = 200 * MS, .ran = 100 * MS
};

#define HALF_IDLE                                      \
	{                                              \
		"proc/stat", "cpu  1\ncpu0 9 0 0 ", 10 \
	}
#define VERSION_2                                                                                  \
	{ "proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n", \
	  0 },                                                                                     \
		{ "proc/1/cgroup", "0::/pod/job\n", 0 },                                           \
	{                                                                                          \
		"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n", 0                                 \
	}

static void assert_starved(struct judge judge, enum cause cause, double lost)
{
	assert_int_equal(judge_verdict(&judge), VERDICT_STARVED);
	assert_int_equal(judge_worst_cause(&judge), cause);
	assert_float_equal(judge_lost(&judge), lost, 0.1);
}

TEST(steal_counts_only_on_the_jobs_cpus)
{
	static const struct snapshot_file own[] = {
		{ "proc/stat", "cpu  1\ncpu0 9 0 0 0 0 0 0 ", 10 }, { 0 }
	};
	static const struct snapshot_file other[] = {
		{ "proc/stat", "cpu  1\ncpu0 9 0 0 0 0 0 0 0\ncpu1 9 0 0 0 0 0 0 ", 10 }, { 0 }
	};
	assert_starved(judge_snapshots("steal", own, half_served, &usual), CAUSE_STEAL, 1);
	const struct judge spared = judge_snapshots(
		"steal", other,
		(struct window_numbers){
			.cpus = 1, .active = 200 * MS, .demand = 200 * MS, .ran = 200 * MS },
		&usual);
	assert_int_equal(judge_verdict(&spared), VERDICT_HEALTHY);
}

TEST(work_of_tprof_on_other_cpus_hides_no_neighbour)
{
	AUTO(machine_counters) struct machine_counters busy = { .has_cpu_times = true };
	cpu_set_t usable;
	CPU_ZERO(&usable);
	for (int cpu = 0; cpu < 2; cpu++) {
		struct window_numbers is = half_served;
		is.length = WINDOW_NS;
		CPU_SET(0, &usable);
		vec_push(&busy.cpus, { .is_online = true });
		machine_counters_fill(&busy, &busy, &usable, 100 * MS, &is);
		assert_int_equal(is.foreign, cpu ? 100 * MS : 0);
	}
}

TEST(an_ancestors_quota_starves_in_either_version)
{
	static const struct snapshot_file second[] = {
		HALF_IDLE,
		VERSION_2,
		{ "sys/fs/cgroup/pod/cpu.max", "50000 100000\n", 0 },
		{ "sys/fs/cgroup/pod/cpu.stat", "nr_throttled 1\nthrottled_usec ", 100000 },
		{ 0 }
	};
	static const struct snapshot_file first[] = {
		HALF_IDLE,
		{ "proc/self/mountinfo",
		  "30 20 0:26 /docker /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n", 0 },
		{ "proc/1/cgroup", "3:cpu,cpuacct:/docker/job\n", 0 },
		{ "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n", 0 },
		{ "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n", 0 },
		{ "sys/fs/cgroup/cpu/cpu.stat", "throttled_time ", 100 * MS },
		{ 0 }
	};
	static const struct snapshot_file odd_names[] = {
		HALF_IDLE,
		{ "proc/self/mountinfo",
		  "29 20 0:26 /a /other rw - cgroup2 cgroup2 rw\n"
		  "30 20 0:26 /a\\134x2db /my\\040groups rw - cgroup2 cgroup2 rw\n",
		  0 },
		{ "proc/1/cgroup", "0::/a\\x2db\n", 0 },
		{ "my groups/cpu.max", "50000 100000\n", 0 },
		{ "my groups/cpu.stat", "throttled_usec ", 100000 },
		{ 0 }
	};
	assert_starved(judge_snapshots("quota-odd", odd_names, half_served, &usual), CAUSE_QUOTA,
		       1);
	assert_starved(judge_snapshots("quota-2", second, half_served, &usual), CAUSE_QUOTA, 1);
	assert_starved(judge_snapshots("quota-1", first, half_served, &usual), CAUSE_QUOTA, 1);
}

TEST(a_quota_of_two_cpus_starves_only_when_more_are_expected)
{
	static const struct snapshot_file files[] = {
		HALF_IDLE,
		VERSION_2,
		{ "sys/fs/cgroup/pod/cpu.max", "200000 100000\n", 0 },
		{ "sys/fs/cgroup/pod/cpu.stat", "throttled_usec ", 1200000 },
		{ 0 }
	};
	const struct window_numbers wide = {
		.cpus = 8, .active = 200 * MS, .demand = 1600 * MS, .ran = 400 * MS
	};
	struct health_limits limits = usual;
	const struct judge sized = judge_snapshots("sized", files, wide, &limits);
	assert_int_equal(judge_verdict(&sized), VERDICT_HEALTHY);
	assert_float_equal(sized.quota_cpus, 2, 0.001);
	limits.expect_cpus = 4;
	assert_starved(judge_snapshots("sized", files, wide, &limits), CAUSE_QUOTA, 1);
}

TEST(disk_and_memory_limits_of_version_2)
{
	static const struct snapshot_file disk[] = {
		HALF_IDLE,
		VERSION_2,
		{ "sys/fs/cgroup/pod/io.max", "8:0 rbps=max wbps=max riops=max wiops=500\n", 0 },
		{ "proc/diskstats", "8 0 sda 0 0 0 0 ", 100 },
		{ 0 }
	};
	static const struct snapshot_file memory[] = {
		HALF_IDLE,
		VERSION_2,
		{ "sys/fs/cgroup/pod/job/memory.current", "4096\n", 0 },
		{ "proc/diskstats", "8 0 sda ", 100 },
		{ "sys/fs/cgroup/pod/job/memory.pressure", "some avg10=0.00 total=", 100000 },
		{ 0 }
	};
	const struct window_numbers blocked = { .cpus = 1,
						.active = 100 * MS,
						.demand = 100 * MS,
						.ran = 100 * MS,
						.blocked = 100 * MS };
	assert_starved(judge_snapshots("disk", disk, blocked, &usual), CAUSE_IO, 0.9);
	assert_starved(judge_snapshots("memory", memory, blocked, &usual), CAUSE_MEMORY, 1);
}

TEST(waiting_that_nothing_explains_is_unknown)
{
	static const struct snapshot_file files[] = { HALF_IDLE, { 0 } };
	const struct judge judge = judge_snapshots("hidden", files, half_served, &usual);
	assert_int_equal(judge_verdict(&judge), VERDICT_UNKNOWN);
}

TEST(one_long_stall_starves_a_long_run)
{
	struct judge judge;
	judge_init(&judge, &usual);
	for (int64_t count = 0; count < 10000; count++) {
		judge_add(&judge, &(struct window){ .is = { .start = count * WINDOW_NS,
							    .length = WINDOW_NS,
							    .cpus = 1,
							    .paused = count >= 9000 && count < 9016
									      ? WINDOW_NS
									      : 0 } });
		assert_int_equal(judge_is_certain(&judge),
				 count >= 9015 || (count == 9014 && judge.longest_stall > 3));
	}
	assert_starved(judge, CAUSE_PAUSED, 3.2);
}

RUN_TESTS(CASE(steal_counts_only_on_the_jobs_cpus),
	  CASE(work_of_tprof_on_other_cpus_hides_no_neighbour),
	  CASE(an_ancestors_quota_starves_in_either_version),
	  CASE(a_quota_of_two_cpus_starves_only_when_more_are_expected),
	  CASE(disk_and_memory_limits_of_version_2), CASE(waiting_that_nothing_explains_is_unknown),
	  CASE(one_long_stall_starves_a_long_run))
