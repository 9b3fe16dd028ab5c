#include "health/feed.h"

#include "health/procfs.h"

void feed_init(struct feed *feed, const struct recording *recording)
{
	*feed = (struct feed){ .recording = recording,
			       .tracepoints = tracepoints_create(recording) };
}

void feed_cleanup(struct feed *feed)
{
	sched_cleanup(&feed->sched);
	tracepoints_cleanup(&feed->tracepoints);
	vec_free(&feed->layouts);
	vec_free(&feed->subject.pids);
	str_vec_cleanup(&feed->subject.comms);
}

static const struct trace_layout *layout_of(struct feed *feed, const struct event *event)
{
	static const struct {
		const char *name;
		enum trace_kind kind;
		const char *fields[6];
	} known[] = {
		{ "sched:sched_switch",
		  TRACE_SWITCH,
		  { "prev_pid", "prev_comm", "prev_state", "next_pid", "next_comm" } },
		{ "sched:sched_waking", TRACE_WAKE, { "pid", [5] = "target_cpu" } },
		{ "sched:sched_wakeup", TRACE_WAKE, { "pid", [5] = "target_cpu" } },
		{ "sched:sched_wakeup_new", TRACE_WAKE_NEW, { "pid", [5] = "target_cpu" } },
		{ "sched:sched_migrate_task", TRACE_MIGRATE, { "pid", [5] = "dest_cpu" } },
		{ "block:block_bio_queue", TRACE_DISK, { "dev" } },
		{ "kvm:kvm_entry", TRACE_GUEST_ENTRY, { NULL } },
		{ "kvm:kvm_exit", TRACE_GUEST_EXIT, { NULL } },
	};
	vec_cover(&feed->layouts, event->index);
	struct trace_layout *layout = &feed->layouts.at[event->index];
	if (layout->kind != TRACE_UNSEEN)
		return layout;
	struct trace_field *const fields[] = { &layout->pid,	   &layout->comm,
					       &layout->state,	   &layout->next_pid,
					       &layout->next_comm, &layout->cpu };
	layout->kind = TRACE_OTHER;
	array_each(each, known) {
		const char *rest = after_prefix(event->name, each->name);
		if (!rest || (*rest && *rest != ':' && *rest != '/') ||
		    !event_has(event, PERF_SAMPLE_RAW))
			continue;
		layout->kind = each->kind;
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
			const struct trace_field *field =
				each->fields[i] ? tracepoints_field(feed->tracepoints, event,
								    each->fields[i])
						: NULL;
			if (field)
				*fields[i] = *field;
			else if (each->fields[i])
				layout->kind = TRACE_OTHER;
		}
	}
	return layout;
}

static inline struct comm comm_in(const struct trace_field *field, struct cursor raw)
{
	const struct cursor bytes = trace_field_bytes(field, raw);
	struct comm comm = { "" };
	if (cursor_left(&bytes) >= sizeof(comm.text) && !bytes.at[sizeof(comm.text) - 1])
		memcpy(comm.text, bytes.at, sizeof(comm.text));
	else
		memcpy(comm.text, bytes.at, MIN(cursor_left(&bytes), sizeof(comm.text) - 1));
	return comm;
}

static uint32_t cpu_number(int64_t number)
{
	enum { MOST_CPUS = 8192 };
	return number >= 0 && number < MOST_CPUS ? (uint32_t)number : 0;
}

static struct sched_thread *adopt(struct feed *feed, int32_t pid, int32_t tid, const char *comm)
{
	if (!feed->has_started && !feed->sched.origin)
		feed->sched.origin = feed->sched.now;
	feed->has_started = true;
	return sched_adopt(&feed->sched, pid, tid, comm);
}

static struct sched_thread *own_thread(struct feed *feed, int32_t pid, int32_t tid,
				       const char *comm)
{
	struct sched_thread *thread = sched_find(&feed->sched, tid);
	const struct subject *subject = &feed->subject;
	if (thread || tid <= 0 || (!subject->pids.len && !subject->comms.len))
		return thread;
	return int_vec_has(&subject->pids, pid > 0 ? pid : tid) ||
			       is_named_member(&subject->comms, pid, comm)
		       ? adopt(feed, pid, tid, comm)
		       : NULL;
}

/* The low bits have meant the same in every kernel. Those above mark a preemption or a kernel
 * thread's idleness. */
static enum thread_state state_after_switch(uint64_t state)
{
	enum {
		INTERRUPTIBLE = 1,
		UNINTERRUPTIBLE = 2,
		STOPPED = 4,
		TRACED = 8,
		DEAD = 0x70,
		IDLE = 0x80
	};
	if (state & DEAD && !(state & 0xf))
		return THREAD_DEAD;
	if (state & STOPPED)
		return THREAD_STOPPED;
	if (state & UNINTERRUPTIBLE)
		return THREAD_BLOCKED;
	return state & (INTERRUPTIBLE | TRACED | IDLE) ? THREAD_SLEEPING : THREAD_RUNNABLE;
}

static void end_thread(struct feed *feed, struct sched_thread *thread, uint32_t cpu)
{
	if (thread->tid == feed->subject.command_pid ||
	    (!feed->subject.command_pid && feed->sched.threads.len == 1))
		feed->ended_at = feed->sched.now;
	sched_set_state(&feed->sched, thread, THREAD_DEAD, cpu);
}

static void on_switch(struct feed *feed, const struct trace_layout *layout,
		      const struct sample *sample)
{
	struct sched *sched = &feed->sched;
	const uint32_t cpu = cpu_number(sample->origin.cpu);
	const int32_t next_tid = (int32_t)trace_field_number(&layout->next_pid, sample->raw);
	const struct comm comm = comm_in(&layout->comm, sample->raw),
			  next_comm = comm_in(&layout->next_comm, sample->raw);
	struct sched_thread *thread =
		own_thread(feed, sample->origin.pid,
			   (int32_t)trace_field_number(&layout->pid, sample->raw), comm.text);
	const enum thread_state state =
		state_after_switch(trace_field_number(&layout->state, sample->raw));
	feed->switches++;
	sched->sees_all_cpus = true;
	if (thread) {
		thread->comm = comm;
		thread->pid = sample->origin.pid > 0 ? sample->origin.pid : thread->pid;
		if (state == THREAD_DEAD)
			end_thread(feed, thread, cpu);
		else
			sched_set_state(sched, thread, state, cpu);
	}
	thread = own_thread(feed, 0, next_tid, next_comm.text);
	if (thread)
		sched_set_state(sched, thread, THREAD_RUNNING, cpu);
	sched_hand_over(sched, cpu, sample->origin.pid, next_tid, thread ? NULL : &next_comm);
}

static void on_wake(struct feed *feed, const struct trace_layout *layout,
		    const struct sample *sample)
{
	struct sched *sched = &feed->sched;
	const int32_t tid = (int32_t)trace_field_number(&layout->pid, sample->raw);
	struct sched_thread *thread = sched_find(sched, tid);
	const struct sched_thread *parent = !thread && layout->kind == TRACE_WAKE_NEW
						    ? sched_find(sched, sample->origin.tid)
						    : NULL;
	if (parent) {
		const struct comm inherited = parent->comm;
		thread = adopt(feed, tid, tid, inherited.text);
	}
	if (!thread || thread->state == THREAD_RUNNING ||
	    (layout->kind == TRACE_MIGRATE && thread->state != THREAD_RUNNABLE))
		return;
	if (thread->state != THREAD_RUNNABLE &&
	    sched->now - thread->since >= thread->longest_sleep) {
		thread->longest_sleep = sched->now - thread->since;
		thread->waker = sample->origin.tid;
	}
	sched_set_state(sched, thread, THREAD_RUNNABLE,
			cpu_number((int64_t)trace_field_number(&layout->cpu, sample->raw)));
}

static void on_own_event(const struct sched *sched, const struct trace_layout *layout,
			 const struct sample *sample)
{
	struct sched_thread *thread = sched_find(sched, sample->origin.tid);
	if (!thread)
		return;
	if (layout->kind == TRACE_DISK)
		thread->device = (uint32_t)trace_field_number(&layout->pid, sample->raw);
	else if (layout->kind == TRACE_GUEST_EXIT && thread->guest_since)
		thread->guest_time += sched->now - thread->guest_since;
	thread->guest_since = layout->kind == TRACE_GUEST_ENTRY ? sched->now : 0;
}

static struct error *on_sample(struct feed *feed, const struct record *record)
{
	const struct event *event = record_event(feed->recording, record);
	const struct trace_layout *layout = event ? layout_of(feed, event) : NULL;
	struct sample sample;
	if (!layout || layout->kind == TRACE_OTHER)
		return NULL;
	TRY(sample_decode(event, record, &sample));
	sched_advance(&feed->sched, record->time);
	if (layout->kind == TRACE_SWITCH)
		on_switch(feed, layout, &sample);
	else if (layout->kind <= TRACE_MIGRATE)
		on_wake(feed, layout, &sample);
	else
		on_own_event(&feed->sched, layout, &sample);
	return NULL;
}

static void on_comm(struct feed *feed, const struct comm_record *comm, uint32_t cpu)
{
	struct subject *subject = &feed->subject;
	const bool is_perf_command = streq(comm->name, "perf-exec") ||
				     (comm->is_exec && subject->command_name &&
				      strncmp(comm->name, subject->command_name, 15) == 0);
	if (subject->finds_perf_command && !subject->command_pid && is_perf_command)
		subject->command_pid = comm->pid;
	const bool starts = comm->is_exec && comm->pid == subject->command_pid;
	struct sched_thread *thread = starts ? adopt(feed, comm->pid, comm->tid, comm->name)
					     : own_thread(feed, comm->pid, comm->tid, comm->name);
	if (!thread)
		return;
	COPY_TEXT(thread->comm.text, comm->name);
	if (comm->is_exec) {
		sched_set_state(&feed->sched, thread, THREAD_RUNNING, cpu);
		sched_hand_over(&feed->sched, cpu, 0, comm->tid, NULL);
	}
}

static void on_task(struct feed *feed, const struct record *record, const struct task_record *task,
		    uint32_t cpu)
{
	struct sched *sched = &feed->sched;
	struct sched_thread *thread =
		sched_find(sched, record->type == PERF_RECORD_FORK ? task->parent_tid : task->tid);
	if (!thread || task->is_synthetic)
		return;
	const struct comm inherited = thread->comm;
	if (record->type == PERF_RECORD_FORK)
		thread = adopt(feed, task->pid, task->tid, inherited.text);
	/* Tracepoints tell of these moments more exactly. */
	if (sched->sees_all_cpus)
		return;
	if (record->type == PERF_RECORD_FORK)
		sched_set_state(sched, thread, THREAD_RUNNABLE, cpu);
	else
		end_thread(feed, thread, cpu);
}

static void on_own_switch(struct feed *feed, const struct record *record,
			  const struct origin *origin)
{
	struct sched_thread *thread = own_thread(feed, origin->pid, origin->tid, "");
	const bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT,
		   is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	feed->switches++;
	if (thread && !feed->sched.sees_all_cpus)
		sched_set_state(&feed->sched, thread,
				!is_out	       ? THREAD_RUNNING
				: is_preempted ? THREAD_RUNNABLE
					       : THREAD_SLEEPING,
				cpu_number(origin->cpu));
}

struct error *feed_record(struct feed *feed, const struct record *record)
{
	struct comm_record comm;
	struct task_record task;
	if (record->type == PERF_RECORD_SAMPLE)
		return on_sample(feed, record);
	const struct origin origin = record_origin(feed->recording, record);
	sched_advance(&feed->sched, record->time);
	switch (record->type) {
	case PERF_RECORD_COMM:
		TRY(comm_decode(record, &comm));
		on_comm(feed, &comm, cpu_number(origin.cpu));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		TRY(task_decode(record, &task));
		on_task(feed, record, &task, cpu_number(origin.cpu));
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		on_own_switch(feed, record, &origin);
		break;
	case PERF_RECORD_LOST:
		feed->lost += lost_decode(record);
		sched_forget(&feed->sched);
		break;
	default:
		break;
	}
	return NULL;
}
