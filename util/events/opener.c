#include "events/opener.h"

#include <errno.h>
#include <sched.h>

#include "base/idmap.h"

static struct error *explain(const struct event_spec *spec, const struct target *target,
			     const struct access *access, int tid, int code)
{
	return access_explain(
		access,
		&(struct attempt){ spec->name, &spec->attr, tid, tid == target->command_pid },
		code);
}

/* Gives up one thing that an older kernel or a simpler PMU may lack, newest first. */
static bool simplify(struct event_spec *spec, int code)
{
	struct perf_event_attr *attr = &spec->attr;
	const bool picks_core_type =
		(attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
		attr->config >> PERF_PMU_TYPE_SHIFT;
	if (spec->wants_most_precise && attr->precise_ip)
		attr->precise_ip--;
	else if (picks_core_type)
		attr->config =
			(uint32_t)attr->config; /* the CPU that it is opened on then decides */
	else if (code == EINVAL && attr->read_format & PERF_FORMAT_LOST)
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	else if (code == EINVAL && attr->build_id)
		attr->build_id = false;
	else if (code == EINVAL && attr->ksymbol)
		attr->ksymbol = false;
	else if (code != ENOENT && attr->exclude_guest)
		attr->exclude_guest = false;
	else if (code == EINVAL && attr->inherit && attr->sample_type & PERF_SAMPLE_READ)
		attr->inherit = false;
	else
		return false;
	return true;
}

struct error *opener_negotiate(struct event_spec *spec, const struct target *target,
			       const struct access *access, bool *fell_to_user)
{
	const int tid = target_is_whole_cpus(target) ? -1 : 0;
	const int cpu = spec->cpus.len ? spec->cpus.at[0] : MAX(sched_getcpu(), 0);
	for (;;) {
		struct perf_event_attr trial = spec->attr;
		struct counter *counter;
		trial.disabled = true;
		trial.enable_on_exec = false;
		trial.inherit &= (trial.sample_type & PERF_SAMPLE_READ) != 0;
		/* Closing a tracepoint takes 40 ms, and all but its own rights can be tried on
		 * another event. */
		if (trial.type == PERF_TYPE_TRACEPOINT) {
			trial.type = PERF_TYPE_SOFTWARE;
			trial.config = PERF_COUNT_SW_DUMMY;
		}
		const int code = counter_open(&trial, tid, cpu, NULL, &counter);
		if (!code && trial.type == PERF_TYPE_SOFTWARE &&
		    trial.config != PERF_COUNT_SW_DUMMY)
			spec->trial = counter;
		else if (!code)
			counter_close(counter);
		if (!code)
			return NULL;
		if (code == EACCES && !spec->picks_levels &&
		    spec->attr.type != PERF_TYPE_TRACEPOINT) {
			event_spec_keep_to_user(spec);
			spec->attr.exclude_callchain_kernel = true;
			*fell_to_user = true;
		} else if (!means_unsupported(code) || !simplify(spec, code)) {
			return explain(spec, target, access, tid, code);
		}
	}
}

static bool counts_on(const struct event_spec *spec, int cpu)
{
	return cpu < 0 || !spec->cpus.len || int_vec_has(&spec->cpus, cpu);
}

static struct error *connect_to_ring(const struct opening *job, struct opened_counter *opened)
{
	int code = counter_write_to(opened->counter, job->rings[opened->cpu]);
	code = code ? code : counter_id(opened->counter, &opened->id);
	/* An event whose thread has just exited takes no ring, and has nothing to say. */
	return code && !target_is_attached(job->target)
		       ? error_system(code, "cannot connect event %s to its buffer",
				      job->specs->at[opened->event].name)
		       : NULL;
}

static struct error *open_on_cpu(const struct opening *job, int tid, int cpu)
{
	struct counter *leader = NULL;
	counters_make_room(job->opened);
	for (size_t i = job->first; i < job->end; i++) {
		const struct event_spec *spec = &job->specs->at[i];
		struct counter *counter;
		if (!counts_on(spec, cpu) || !counts_on(&job->specs->at[spec->leader], cpu))
			continue;
		int code = counter_open(&spec->attr, tid, cpu, spec->leader == i ? NULL : leader,
					&counter);
		if (code)
			return explain(spec, job->target, job->access, tid, code);
		vec_push(&job->opened->all, { counter, (uint32_t)i, 0, tid, cpu });
		job->opened->has_tracepoints |= spec->attr.type == PERF_TYPE_TRACEPOINT;
		if (job->rings)
			TRY(connect_to_ring(job, vec_last(&job->opened->all)));
		leader = spec->leader == i ? counter : leader;
		if (spec->filter && (code = counter_set_filter(counter, spec->filter)))
			return error_hint(
				error_system(code, "event %s does not take the filter '%s'",
					     spec->name, spec->filter),
				"a filter tests a tracepoint's fields, as in 'prev_pid != 0'");
	}
	return NULL;
}

static struct error *open_on_thread(const struct opening *job, int tid)
{
	vec_each(cpu, job->cpus)
		TRY(open_on_cpu(job, tid, *cpu));
	return NULL;
}

static struct error *open_on_new_threads(const struct opening *job, struct idmap *seen)
{
	AUTO(vec) int_vec tids = { 0 };
	vec_append(&tids, job->target->tids.at, job->target->tids.len);
	vec_each(pid, &job->target->pids)
		threads_of_process(*pid, &tids);
	vec_each(tid, &tids) {
		struct error *error =
			idmap_add(seen, (uint32_t)*tid, 0) ? open_on_thread(job, *tid) : NULL;
		if (error && error->code != ESRCH)
			return error;
		error_free(error);
	}
	return NULL;
}

struct error *opener_open(const struct opening *job)
{
	/* Threads that are still new after this many rounds come from ones that have the events
	 * already. */
	enum { MOST_ROUNDS = 8 };
	const struct target *target = job->target;
	const size_t before = job->opened->all.len;
	if (!target_is_attached(target))
		return open_on_thread(job, target_is_whole_cpus(target) ? -1 : target->command_pid);
	AUTO(idmap) struct idmap seen = { 0 };
	/* Counts from an inherited event and a second one could not be told apart. */
	const bool may_repeat = job->rings != NULL;
	for (size_t round = 0, known = SIZE_MAX;
	     round < (may_repeat ? MOST_ROUNDS : 1) && seen.count != known; round++) {
		known = seen.count;
		TRY(open_on_new_threads(job, &seen));
	}
	if (job->opened->all.len == before)
		return error_hint(error_new("the target ended before it could be measured"),
				  "check the number with ps");
	return NULL;
}
