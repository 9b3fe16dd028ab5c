#include "events/rings.h"

#include <time.h>
#include <unistd.h>

struct perf_event_attr idle_attr(void)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = PERF_COUNT_SW_DUMMY,
					 .exclude_kernel = true,
					 .exclude_hv = true,
					 .use_clockid = true,
					 .clockid = CLOCK_MONOTONIC };
}

static void close_all(struct rings *rings)
{
	vec_each(ring, &rings->by_cpu)
		if (*ring)
			ring_close(*ring);
	vec_each(owner, &rings->owners)
		counter_close(*owner);
	vec_free(&rings->by_cpu);
	vec_free(&rings->owners);
}

void rings_cleanup(struct rings *rings)
{
	close_all(rings);
	vec_free(&rings->cpus);
}

size_t rings_total_size(const struct rings *rings)
{
	return rings->size * rings->cpus.len;
}

/* `map_failure` is for a ring that did not fit, where a smaller one may. */
static struct error *open_all(struct rings *rings, const struct target *target,
			      const struct access *access, int *map_failure)
{
	/* The first event on any thread makes the kernel wait 10 ms or more, which events on CPUs
	 * avoid. */
	const int tid = target_is_whole_cpus(target) ? -1 : 0;
	struct perf_event_attr attr = idle_attr();
	attr.watermark = true;
	attr.wakeup_watermark = (uint32_t)(rings->size / 4);
	*map_failure = 0;
	vec_each(cpu, &rings->cpus) {
		struct counter *owner;
		const int code = counter_open(&attr, tid, *cpu, NULL, &owner);
		if (code)
			return access_explain(access,
					      &(struct attempt){ "dummy", &attr, tid, true }, code);
		vec_push(&rings->owners, owner);
		vec_cover(&rings->by_cpu, *cpu);
		if ((*map_failure = ring_open(owner, rings->size, &rings->by_cpu.at[*cpu])))
			break;
	}
	return NULL;
}

struct error *rings_open(struct rings *rings, const struct target *target,
			 const struct access *access, size_t wanted)
{
	const size_t page = (size_t)getpagesize();
	TRY(online_cpus(&rings->cpus));
	rings->size = page;
	while (rings->size < wanted &&
	       (2 * rings->size + page) * rings->cpus.len <= access->lockable_bytes)
		rings->size *= 2;
	/* The user's other recorders draw on the same allowance. */
	for (int failure;; rings->size /= 2) {
		TRY(open_all(rings, target, access, &failure));
		if (!failure)
			return NULL;
		close_all(rings);
		if (rings->size == page)
			return error_hint(
				error_system(failure,
					     "cannot lock memory for the kernel's buffers"),
				"stop this user's other recorders, or raise `ulimit -l` or "
				"kernel.perf_event_mlock_kb");
	}
}
