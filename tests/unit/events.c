/* Event names against the sysfs of a hybrid CPU, and the causes of refusals. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "events/access.h"
#include "events/spec.h"
#include "tests/unit/unit.h"

static char *make_sysfs(void)
{
	static const char *const files[][2] = {
		{ "cpu_core/type", "4" },
		{ "cpu_core/cpus", "0-3" },
		{ "cpu_core/format/event", "config:0-7,32-35" },
		{ "cpu_core/format/umask", "config:8-15" },
		{ "cpu_core/format/edge", "config:18" },
		{ "cpu_core/format/ldlat", "config1:0-15" },
		{ "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
		{ "cpu_atom/type", "10" },
		{ "cpu_atom/cpus", "4-7" },
	};
	char *root = must_asprintf("%s/pmus", getenv("HOME"));
	array_each(file, files) {
		AUTO(heap) char *path = must_asprintf("%s/%s", root, (*file)[0]);
		AUTO(heap) char *folder = path_folder(path);
		assert_int_equal(make_folders(folder, 0700), 0);
		AUTO(fd) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		assert_true(dprintf(fd, "%s\n", (*file)[1]) > 0);
	}
	return root;
}

static void assert_event(const event_spec_vec *specs, size_t index, const char *name, uint32_t type,
			 uint64_t config)
{
	assert_true(index < specs->len);
	assert_string_equal(specs->at[index].name, name);
	assert_int_equal(specs->at[index].attr.type, type);
	assert_int_equal(specs->at[index].attr.config, config);
}

TEST(generic_names_and_modifiers)
{
	AUTO(event_specs) event_spec_vec specs = { 0 };
	assert_ok(event_specs_parse("branches:upp, "
				    "L1-dcache-load-misses,dTLB-stores,r1a8:k,faults/freq=9/"
				    ",branch-misses,branch-load-misses",
				    "/absent", &specs));
	assert_event(&specs, 0, "branches:upp", PERF_TYPE_HARDWARE,
		     PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	assert_true(specs.at[0].attr.exclude_kernel && !specs.at[0].attr.exclude_user &&
		    specs.at[0].attr.precise_ip == 2);
	assert_event(&specs, 1, "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000);
	assert_event(&specs, 2, "dTLB-stores", PERF_TYPE_HW_CACHE, 0x103);
	assert_event(&specs, 3, "r1a8:k", PERF_TYPE_RAW, 0x1a8);
	assert_true(specs.at[3].attr.exclude_user && specs.at[4].attr.freq &&
		    specs.at[4].attr.sample_freq == 9);
	assert_event(&specs, 5, "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
	assert_event(&specs, 6, "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005);
}

TEST(a_hybrid_cpu_gets_a_group_for_each_core_type)
{
	AUTO(heap) char *sysfs = make_sysfs();
	AUTO(event_specs) event_spec_vec specs = { 0 };
	assert_ok(event_specs_parse("{cycles,instructions}:u,cpu-clock", sysfs, &specs));
	assert_int_equal(specs.len, 5);
	assert_event(&specs, 0, "cpu_atom/cycles/u", PERF_TYPE_HARDWARE, UINT64_C(10) << 32);
	assert_event(&specs, 3, "cpu_core/instructions/u", PERF_TYPE_HARDWARE,
		     UINT64_C(4) << 32 | 1);
	assert_true(specs.at[1].leader == 0 && specs.at[3].leader == 2 && specs.at[4].leader == 4);
	assert_true(specs.at[0].cpus.at[0] == 4 && specs.at[2].cpus.len == 4 &&
		    !specs.at[4].cpus.len);
}

TEST(terms_land_in_the_bits_that_the_pmu_names)
{
	AUTO(heap) char *sysfs = make_sysfs();
	AUTO(event_specs) event_spec_vec specs = { 0 };
	assert_ok(event_specs_parse("cpu_core/event=0x1c2,umask=3,edge,name=mine/,cpu_core/"
				    "mem-loads,ldlat=30/P,mem-loads",
				    sysfs, &specs));
	assert_event(&specs, 0, "mine", 4, 0x1000403c2);
	assert_event(&specs, 1, "cpu_core/mem-loads,ldlat=30/P", 4, 0x1cd);
	assert_true(specs.at[1].attr.config1 == 30 && specs.at[1].wants_most_precise &&
		    specs.at[2].attr.config1 == 3);
	assert_fails(event_specs_parse("cpu_core/umask=0x100/", sysfs, &specs), "it has 8 bits");
	assert_fails(event_specs_parse("cpu_core/colour=1/", sysfs, &specs),
		     "edge, event, ldlat, umask");
	assert_fails(event_specs_parse("cycles:z", sysfs, &specs), "modifier");
	assert_fails(event_specs_parse("{cycles", sysfs, &specs), "not a group");
	assert_fails(event_specs_parse("mem-lods", sysfs, &specs), "did you mean mem-loads?");
}

TEST(a_refusal_names_its_real_cause)
{
	const struct perf_event_attr user = { .exclude_kernel = true };
	const struct attempt attempt = { "cycles", &user, 0, true };
	assert_fails(access_explain(&(struct access){ .paranoid = 3, .has_perfmon = true },
				    &attempt, EACCES),
		     "kernel.perf_event_paranoid=2");
	assert_fails(access_explain(&(struct access){ .paranoid = 4 }, &attempt, EACCES),
		     "perf_event_paranoid is 4");
	assert_fails(access_explain(&(struct access){ .paranoid = 4, .has_seccomp_filter = true },
				    &attempt, EPERM),
		     "--cap-add PERFMON");
	assert_fails(
		access_explain(
			&(struct access){ .paranoid = 2, .has_admin = true, .has_perfmon = true },
			&attempt, EACCES),
		"security policy");
	assert_fails(access_explain(&(struct access){ 0 }, &attempt, ENOENT),
		     "no hardware counter for cycles");
}

RUN_TESTS(CASE(generic_names_and_modifiers), CASE(a_hybrid_cpu_gets_a_group_for_each_core_type),
	  CASE(terms_land_in_the_bits_that_the_pmu_names), CASE(a_refusal_names_its_real_cause))
