#include <math.h>

#include "output/health.h"

static void json_seconds(struct json *json, const char *key, double seconds)
{
	json_real(json, key, round(seconds * 1e6) / 1e6);
}

static void add_causes(struct json *json, const struct assessment *assessment)
{
	enum cause ranked[CAUSE_COUNT];
	json_open(json, "causes", '[');
	for (size_t i = 0, count = rank_causes(&assessment->judge, ranked); i < count; i++) {
		json_open_row(json);
		json_string(json, "kind", causes[ranked[i]].kind);
		json_seconds(json, "lost_seconds", assessment->judge.lost[ranked[i]]);
		if (ranked[i] == CAUSE_IO && assessment->disk[0])
			json_string(json, "device", assessment->disk);
		json_open(json, "culprits", '[');
		for (size_t c = 0;
		     ranked[i] == CAUSE_CONTENTION && c < assessment->culprits.all.len; c++) {
			const struct culprit *culprit = &assessment->culprits.all.at[c];
			json_open(json, NULL, '{');
			json_string(json, "comm", culprit->comm);
			if (culprit->pid)
				json_signed(json, "pid", culprit->pid);
			else
				json_string(json, "pid", NULL);
			json_seconds(json, "lost_seconds", culprit->lost);
			json_close(json, '}');
		}
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_stalls(struct json *json, const struct worst_stalls *stalls)
{
	json_open(json, "stalls", '[');
	for (const struct stall *stall = stalls->all; stall < stalls->all + stalls->count;
	     stall++) {
		json_open_row(json);
		json_string(json, "kind", causes[stall->cause].kind);
		json_seconds(json, "start_seconds", fmax(stall->start, 0));
		json_seconds(json, "seconds", stall->length);
		json_seconds(json, "lost_seconds", stall->lost);
		json_signed(json, "tid", stall->tid);
		json_string(json, "comm", stall->comm);
		if (stall->detail[0])
			json_string(json,
				    stall->cause == CAUSE_CONTENTION ? "behind" : "blocked_in",
				    stall->detail);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_threads(struct json *json, const struct assessment *assessment)
{
	json_open(json, "threads", '[');
	vec_each(thread, &assessment->threads) {
		char text[32];
		json_open_row(json);
		json_signed(json, "pid", thread->pid);
		json_signed(json, "tid", thread->tid);
		json_string(json, "comm", thread->comm.text);
		for (enum thread_state state = 0; state < THREAD_STATE_COUNT; state++) {
			snprintf(text, sizeof(text), "%s_seconds", thread_state_names[state]);
			json_seconds(json, text, (double)thread->time_in[state] / 1e9);
		}
		if (thread->guest_time)
			json_seconds(json, "guest_seconds", (double)thread->guest_time / 1e9);
		if (thread->longest_sleep)
			json_signed(json, "woken_by", thread->waker);
		if (thread->blocked_in[0])
			json_string(json, "blocked_in", thread->blocked_in);
		snprintf(text, sizeof(text), "%u:%u", thread->device >> 20,
			 thread->device & 0xfffff);
		if (thread->device)
			json_string(json, "device", text);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static size_t used_slots(const struct judge *judge)
{
	return MIN((size_t)ceil(judge->wall / judge->slot_seconds), TIMELINE_SLOTS);
}

static void add_timeline(struct json *json, const struct judge *judge)
{
	enum cause ranked[CAUSE_COUNT];
	json->breaks_line = true;
	json_open(json, "timeline", '{');
	json_real(json, "slot_seconds", judge->slot_seconds);
	for (size_t i = 0, count = rank_causes(judge, ranked); i < count; i++) {
		json_open(json, causes[ranked[i]].kind, '[');
		for (size_t slot = 0; slot < used_slots(judge); slot++)
			json_seconds(json, NULL, judge->timeline[slot][ranked[i]]);
		json_close(json, ']');
	}
	json_close(json, '}');
}

void write_health_json(const struct assessment *assessment, unsigned attempts, byte_buf *out)
{
	const struct judge *judge = &assessment->judge;
	const enum verdict verdict = assessment_verdict(assessment);
	struct json json = json_document(out);
	json_string(&json, "verdict", verdict_names[verdict]);
	if (verdict == VERDICT_UNKNOWN)
		json_string(&json, "reason", assessment_doubt(assessment));
	if (assessment->has_status)
		json_signed(&json, "exit_status", assessment->status);
	else
		json_string(&json, "exit_status", NULL);
	json_string(&json, "evidence", evidence_names[assessment->evidence]);
	json_seconds(&json, "wall_seconds", judge->wall);
	json_seconds(&json, "lost_seconds", judge_lost(judge));
	json_unsigned(&json, "attempts", attempts);
	json_bool(&json, "aborted", assessment->was_aborted);
	if (judge->quota_cpus > 0)
		json_real(&json, "quota_cpus", judge->quota_cpus);
	add_causes(&json, assessment);
	add_stalls(&json, &assessment->stalls);
	add_threads(&json, assessment);
	add_timeline(&json, judge);
	json_end_document(&json, &assessment->notes);
}

static void open_event(struct json *json, const char *phase, const char *name, int32_t pid,
		       int32_t tid)
{
	json_open_row(json);
	json_string(json, "ph", phase);
	json_string(json, "name", name);
	json_signed(json, "pid", pid);
	json_signed(json, "tid", tid);
}

static void name_track(struct json *json, const char *what, int32_t pid, int32_t tid,
		       const char *name)
{
	open_event(json, "M", what, pid, tid);
	json_open(json, "args", '{');
	json_string(json, "name", name);
	json_close(json, '}');
	json_close(json, '}');
}

static void add_slice(struct json *json, const char *name, int32_t pid, int32_t tid,
		      double start_us, double length_us)
{
	open_event(json, "X", name, pid, tid);
	json_real(json, "ts", start_us);
	json_real(json, "dur", length_us);
	json_close(json, '}');
}

static void on_slice(struct slice_listener *listener, const struct sched_thread *thread,
		     uint64_t origin, uint64_t end)
{
	struct chrome_trace *trace = container_of(listener, struct chrome_trace, listener);
	uint64_t name[2];
	memcpy(name, thread->comm.text, sizeof(name));
	if (trace->named.count > 1 << 16)
		idmap_cleanup(&trace->named);
	if (idmap_add(&trace->named, name[0] ^ (uint64_t)thread->tid << 32, name[1])) {
		name_track(&trace->json, "thread_name", thread->pid, thread->tid,
			   thread->comm.text);
		if (thread->pid == thread->tid)
			name_track(&trace->json, "process_name", thread->pid, thread->tid,
				   thread->comm.text);
	}
	if (thread->state != THREAD_SLEEPING)
		add_slice(&trace->json, thread_state_names[thread->state], thread->pid, thread->tid,
			  (double)(int64_t)(thread->since - origin) / 1e3,
			  (double)(end - thread->since) / 1e3);
	sink_step(trace->out);
}

void chrome_trace_start(struct chrome_trace *trace, struct sink *out)
{
	*trace = (struct chrome_trace){ .listener = { on_slice },
					.out = out,
					.json = { .out = &out->buf } };
	json_open(&trace->json, NULL, '{');
	json_open(&trace->json, "traceEvents", '[');
}

void chrome_trace_finish(struct chrome_trace *trace, const struct assessment *assessment)
{
	enum { RUNNER = 0 };
	const struct judge *judge = &assessment->judge;
	struct json *json = &trace->json;
	name_track(json, "process_name", RUNNER, 0, "lost to the runner");
	/* Stalls overlap, and the slices of one track must not. */
	for (int32_t i = 0; i < (int32_t)assessment->stalls.count; i++) {
		const struct stall *stall = &assessment->stalls.all[i];
		name_track(json, "thread_name", RUNNER, i + 1,
			   stall->comm[0] ? stall->comm : "stall");
		add_slice(json, causes[stall->cause].kind, RUNNER, i + 1,
			  fmax(stall->start, 0) * 1e6, stall->length * 1e6);
	}
	for (size_t slot = 0; slot < used_slots(judge); slot++) {
		open_event(json, "C", "percent lost", RUNNER, 0);
		json_real(json, "ts", (double)slot * judge->slot_seconds * 1e6);
		json_open(json, "args", '{');
		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			json_real(json, causes[cause].kind,
				  round(100 * judge->timeline[slot][cause] / judge->slot_seconds));
		json_close(json, '}');
		json_close(json, '}');
	}
	json_close(json, ']');
	buf_str(json->out, "}\n");
}

void chrome_trace_cleanup(struct chrome_trace *trace)
{
	idmap_cleanup(&trace->named);
}
