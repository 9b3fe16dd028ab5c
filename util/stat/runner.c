#include "stat/runner.h"

#include <poll.h>

#include "base/file.h"
#include "events/workload.h"
#include "health/run.h"
#include "health/watch.h"

struct run {
	struct runner *runner;
	const struct signal_watch *signals;
	struct workload workload;
	struct counters opened;
	tally_vec tallies;
	uint64_t started_ns;
	struct watch *watch; /* NULL until a command has run long enough to be judged */
	int interruption;
	bool is_starved;
	enum cause cause;
};

static void run_cleanup(struct run *run)
{
	if (run->watch)
		watch_cleanup(run->watch);
	free(run->watch);
	counters_cleanup(&run->opened);
	workload_cleanup(&run->workload);
	vec_free(&run->tallies);
}

static struct error *take_reading(struct run *run, bool has_ended)
{
	const struct runner *runner = run->runner;
	const uint64_t elapsed_ns = monotonic_ns() - run->started_ns;
	AUTO(vec) tally_vec change = run->tallies;
	AUTO(series) struct series interval = { 0 };
	run->tallies = (tally_vec){ 0 };
	TRY(counting_read(runner->counting, &run->opened, elapsed_ns,
			  has_ended && !runner->interval_ns ? &run->workload.usage : NULL,
			  &run->tallies));
	if (!runner->interval_ns)
		return NULL;
	while (change.len < run->tallies.len)
		vec_push(&change, { 0 });
	for (size_t i = 0; i < run->tallies.len; i++) {
		const struct tally now = run->tallies.at[i], before = change.at[i];
		change.at[i] = (struct tally){ now.value - before.value,
					       now.enabled_ns - before.enabled_ns,
					       now.running_ns - before.running_ns };
	}
	counting_start_series(runner->counting, &interval);
	counting_add_run(runner->counting, &change, &interval);
	runner->listener->on_interval(runner->listener, elapsed_ns, &interval);
	return NULL;
}

/* For when there is no command to judge. Returns whether the run is over. */
static bool wait_unwatched(struct run *run, bool has_timer, uint64_t deadline_ns)
{
	const struct target *target = &run->runner->counting->target;
	for (uint64_t now; (now = monotonic_ns()) < deadline_ns;) {
		poll_for(&(struct pollfd){ .fd = run->signals->fd, .events = POLLIN }, 1,
			 MIN(deadline_ns - now, 20 * NS_PER_MS));
		const int request = workload_handle_signals(&run->workload, run->signals);
		run->interruption = request ? request : run->interruption;
		if (has_timer ? !run->workload.pid
			      : request || (target_is_attached(target) && !target_is_alive(target)))
			return true;
	}
	return false;
}

/* Starting a watch costs more than the shortest commands do. */
static bool wait_watched(struct run *run, uint64_t deadline_ns)
{
	if (!run->watch) {
		if (wait_unwatched(run, true, monotonic_ns() + NS_PER_MS * 2))
			return true;
		run->watch = NEW(struct watch);
		watch_init(run->watch, run->runner->limits, run->workload.pid, false);
	}
	const int request = watch_until_end(run->watch, &run->workload, run->signals, deadline_ns);
	run->interruption = request ? request : run->interruption;
	return !run->workload.pid;
}

static struct error *run_once(struct run *run, char *const *command)
{
	struct counting *counting = run->runner->counting;
	const uint64_t interval_ns = run->runner->interval_ns;
	if (*command)
		TRY(workload_prepare(&run->workload, command, run->signals, false));
	TRY(counting_open(counting, run->workload.pid, &run->opened));
	run->started_ns = monotonic_ns();
	if (*command)
		TRY(workload_release(&run->workload));
	for (bool is_over = false; !is_over;) {
		const uint64_t now = monotonic_ns();
		const uint64_t deadline_ns =
			interval_ns ? now + interval_ns - (now - run->started_ns) % interval_ns
				    : UINT64_MAX;
		is_over = target_is_command(&counting->target)
				  ? wait_watched(run, deadline_ns)
				  : wait_unwatched(run, *command, deadline_ns);
		TRY(take_reading(run, is_over));
	}
	if (run->watch) {
		watch_finish(run->watch, &run->workload);
		run->is_starved = judge_verdict(&run->watch->judge) == VERDICT_STARVED;
		run->cause = judge_worst_cause(&run->watch->judge);
	}
	return NULL;
}

struct turn {
	char *const *command;
	struct series *series;
	bool is_warmup, is_over;
	enum cause cause; /* of the last starved run */
};

static struct error *take_turn(struct runner *runner, const struct signal_watch *signals,
			       struct turn *turn)
{
	const bool is_single = runner->repeats == 1 && runner->commands.len == 1;
	for (unsigned attempt = 0;; attempt++) {
		AUTO(run)
		struct run run = { .runner = runner, .signals = signals, .workload = NO_WORKLOAD };
		struct error *error = run_once(&run, turn->command);
		runner->status = turn->series->status = run.workload.status;
		TRY(error);
		turn->is_over = run.interruption || runner->status;
		if (run.interruption && !runner->status && !is_single)
			runner->status = STATUS_SIGNAL_BASE + run.interruption;
		/* A run that was cut short would spoil the others' statistics. */
		if (turn->is_warmup || (turn->is_over && !is_single))
			return NULL;
		turn->cause = run.is_starved ? run.cause : turn->cause;
		if (!run.is_starved || is_single || attempt == runner->retries) {
			turn->series->starved_kept += run.is_starved;
			counting_add_run(runner->counting, &run.tallies, turn->series);
			return NULL;
		}
		turn->series->reruns++;
	}
}

static void add_notes(const struct runner *runner, const struct turn *last, struct results *results)
{
	unsigned reruns = 0, kept = 0;
	vec_each(series, &results->series) {
		reruns += series->reruns;
		kept += series->starved_kept;
	}
	if (reruns)
		note_add(&results->notes, "rerun",
			 "starved runs that were discarded and run again: %u (%s)", reruns,
			 causes[last->cause].description);
	if (kept) {
		note_add(&results->notes, "starved",
			 "starved runs that are in the figures, and make the times too long: %u "
			 "(%s)",
			 kept, causes[last->cause].description);
		note_hint(
			&results->notes,
			"`tprof health` names the culprit; with -r, --retry allows more attempts");
	}
	if (runner->status && (runner->repeats > 1 || runner->commands.len > 1 || last->is_warmup))
		note_add(&results->notes, "stopped",
			 "the series stopped early, since a run of `%s` ended with status %d",
			 last->series->label, runner->status);
}

struct error *runner_run(struct runner *runner, struct results *results)
{
	AUTO(signal_watch) struct signal_watch signals = { .fd = -1 };
	const size_t count = runner->commands.len;
	struct series *first = &results->series.at[results->series.len - count];
	struct turn turn = { .series = first };
	TRY(signal_watch_start(&signals));
	results->started_ns = realtime_ns();
	for (size_t round = 0; round < runner->warmups + runner->repeats && !turn.is_over;
	     round++) {
		for (size_t step = 0; step < count && !turn.is_over; step++) {
			/* Each command takes its turn at going first. */
			const size_t which = (round + step) % count;
			turn = (struct turn){ runner->commands.at[which], first + which,
					      round < runner->warmups, false, turn.cause };
			TRY(take_turn(runner, &signals, &turn));
		}
	}
	results->ended_ns = realtime_ns();
	add_notes(runner, &turn, results);
	return NULL;
}
