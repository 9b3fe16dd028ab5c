#include "health/replay.h"

#include "base/file.h"
#include "health/feed.h"
#include "perfdata/reader.h"

struct replay {
	struct record_handler handler;
	const struct replay_options *options;
	struct feed feed;
	struct judge judge; /* of the trace alone */
	struct sched_totals counted;
	uint64_t counted_until;
	bool has_subject;
};

static bool has_chosen_subject(const struct replay_options *options)
{
	return options->pids.len || options->comms.len;
}

static void choose_subject(struct replay *replay)
{
	const struct recording *recording = replay->feed.recording;
	const byte_buf *recorded_pid = &recording->extras[EXTRA_WORKLOAD];
	const struct replay_options *options = replay->options;
	struct subject *subject = &replay->feed.subject;
	AUTO(heap)
	char *pid = cursor_copy_text(cursor_over(recorded_pid->at, recorded_pid->len, false));
	replay->has_subject = true;
	vec_append(&subject->pids, options->pids.at, options->pids.len);
	vec_each(comm, &options->comms)
		vec_push(&subject->comms, must_strdup(*comm));
	vec_each(member, &options->limits->members)
		vec_push(&subject->comms, must_strdup(*member));
	vec_each(event, &recording->events)
		replay->feed.sched.sees_all_cpus |=
			after_prefix((*event)->name, "sched:sched_switch") != NULL;
	if (has_chosen_subject(options))
		return;
	subject->command_pid = (int)strtol(pid, NULL, 10);
	subject->finds_perf_command = true;
	for (size_t i = 1; i < recording->command_line.len && !subject->command_name; i++)
		if (streq(recording->command_line.at[i - 1], "--"))
			subject->command_name = path_base(recording->command_line.at[i]);
}

/* A trace has no counters, so it cannot tell slow storage from heavy I/O, or what else kept a CPU
 * from the job. */
static void close_window(struct replay *replay, uint64_t end)
{
	const struct sched *sched = &replay->feed.sched;
	const struct sched_totals *now = &sched->totals, *before = &replay->counted;
	const uint64_t start = MAX(replay->counted_until, sched->origin);
	struct window window = { .is = { .start = (int64_t)(start - sched->origin),
					 .length = (int64_t)(end - start),
					 .cpus = MAX(sched->usable, 1),
					 .active = (int64_t)(now->active - before->active),
					 .demand = (int64_t)(now->demand - before->demand),
					 .ran = (int64_t)(now->ran - before->ran),
					 .wait_bound = UNBOUNDED,
					 .is_traced = sched->sees_all_cpus,
					 .contended = (int64_t)(now->contended - before->contended),
					 .blocked = (int64_t)(now->blocked - before->blocked),
					 .blocked_bound = UNBOUNDED,
					 .paused = (int64_t)(now->stopped - before->stopped),
					 .lacks_disk_counters = true } };
	vec_each(thread, &sched->threads) {
		if (thread->state != THREAD_SLEEPING) {
			window.is.tid = thread->tid;
			COPY_TEXT(window.comm, thread->comm.text);
			break;
		}
	}
	if (end > start)
		judge_add(&replay->judge, &window);
	replay->counted = *now;
	replay->counted_until = end;
}

static struct error *on_record(struct record_handler *handler, const struct record *record)
{
	struct replay *replay = container_of(handler, struct replay, handler);
	struct feed *feed = &replay->feed;
	if (!replay->has_subject)
		choose_subject(replay);
	if (feed->ended_at && feed->subject.command_pid)
		return NULL;
	TRY(feed_record(feed, record));
	/* A subject that was already running is there from the first record with a time. */
	if (feed->has_started && !feed->sched.origin)
		feed->sched.origin = feed->sched.now;
	if (feed->has_started && feed->sched.threads.len &&
	    feed->sched.now - MAX(replay->counted_until, feed->sched.origin) >= (uint64_t)WINDOW_NS)
		close_window(replay, feed->sched.now);
	return NULL;
}

static char *copy_extra(const struct recording *recording, enum extra extra)
{
	return cursor_copy_text(
		cursor_over(recording->extras[extra].at, recording->extras[extra].len, false));
}

/* `health -o` keeps its windows, which hold the counters that a trace lacks. */
static void judge_kept_windows(const struct recording *recording, struct assessment *assessment,
			       struct culprits *seen_in_proc)
{
	AUTO(heap) char *windows = copy_extra(recording, EXTRA_HEALTH);
	AUTO(heap) char *outcome = copy_extra(recording, EXTRA_HEALTH_OUTCOME);
	struct window window;
	for (char *rest = windows, *line; (line = strsep(&rest, "\n"));)
		if (window_decode(line, &window))
			judge_add(&assessment->judge, &window);
	char *rest = outcome, *line = strsep(&rest, "\n");
	const long evidence = strtol(line, &line, 10);
	assessment->has_status = evidence >= EVIDENCE_TRACEPOINTS && evidence <= EVIDENCE_PROCFS;
	assessment->evidence =
		assessment->has_status ? (enum evidence_kind)evidence : assessment->evidence;
	assessment->status = (int)strtol(line, NULL, 10);
	while ((line = strsep(&rest, "\n")) && *line) {
		const int32_t pid = (int32_t)strtol(line, &line, 10);
		const double lost = strtod(line, &line);
		culprits_add(seen_in_proc, pid, line + (*line == ' '), lost);
	}
}

static struct error *conclude(struct replay *replay, const struct reader *reader,
			      struct assessment *assessment)
{
	struct feed *feed = &replay->feed;
	AUTO(culprits) struct culprits seen_in_proc = { 0 };
	const bool has_windows =
		feed->recording->extras[EXTRA_HEALTH].len && !has_chosen_subject(replay->options);
	assessment->evidence = feed->sched.sees_all_cpus ? EVIDENCE_TRACEPOINTS : EVIDENCE_SWITCHES;
	if (has_windows) {
		judge_kept_windows(feed->recording, assessment, &seen_in_proc);
	} else if (!feed->switches) {
		assessment->doubt = "the recording has no scheduler events; make one with `tprof "
				    "health -o` or `perf sched record`";
	} else if (!feed->has_started) {
		return error_hint(error_new(has_chosen_subject(replay->options)
						    ? "no such process is in %s"
						    : "%s does not show which command was recorded",
					    reader_name(reader)),
				  "choose the subject with --pid or --comm; `tprof report --sort "
				  "pid,comm` lists them");
	} else {
		close_window(replay, feed->sched.threads.len && !feed->subject.command_pid
					     ? feed->sched.now
				     : feed->ended_at ? feed->ended_at
						      : feed->sched.now);
		assessment->judge = replay->judge;
		if (feed->lost > feed->switches / 10)
			assessment->doubt = "the recorder lost too many events";
	}
	judge_finish(&assessment->judge);
	sched_finish(&feed->sched);
	assessment_complete(assessment, &feed->sched, &seen_in_proc);
	notes_copy(&assessment->notes, reader_notes(reader));
	return NULL;
}

struct error *health_replay(const char *path, const struct replay_options *options,
			    struct assessment *assessment)
{
	AUTO(reader) struct reader *reader = NULL;
	struct replay replay = { .handler = { on_record, NULL }, .options = options };
	TRY(reader_open(path, options->progress, &reader));
	judge_init(&assessment->judge, options->limits);
	judge_init(&replay.judge, options->limits);
	feed_init(&replay.feed, reader_recording(reader));
	replay.feed.sched.listener = options->listener;
	struct error *error = reader_run(reader, &replay.handler);
	error = error ? error : conclude(&replay, reader, assessment);
	feed_cleanup(&replay.feed);
	return error;
}
