#include "health/run.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"

int watch_until_end(struct watch *watch, struct workload *workload,
		    const struct signal_watch *signals, uint64_t deadline_ns)
{
	struct pollfd signal_fd = { .fd = signals->fd, .events = POLLIN };
	int interruption = 0;
	while (workload->pid && monotonic_ns() < deadline_ns) {
		poll_until(&signal_fd, 1, MIN(watch->next_glance_ns, deadline_ns));
		const int request = workload_handle_signals(workload, signals);
		interruption = request ? request : interruption;
		if (workload->pid)
			watch_poll(watch);
	}
	return interruption;
}

/* Orphans come to tprof so that they stay in sight, and then they are its to bury. */
static void reap_orphans(struct job *job, int command_pid)
{
	for (siginfo_t child = { 0 }; waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
				      child.si_pid && child.si_pid != command_pid;
	     child.si_pid = 0) {
		struct rusage usage;
		if (wait4(child.si_pid, NULL, 0, &usage) < 0)
			return;
		job_retire(job, child.si_pid, &usage);
	}
}

static void end_job(struct watch *watch, struct workload *workload,
		    const struct signal_watch *signals)
{
	const uint64_t insist_at = monotonic_ns() + NS_PER_SEC,
		       give_up_at = insist_at + 5 * NS_PER_SEC;
	job_kill(&watch->job, SIGTERM);
	job_kill(&watch->job, SIGCONT);
	for (uint64_t now; (now = monotonic_ns()) < give_up_at &&
			   job_kill(&watch->job, now < insist_at ? 0 : SIGKILL);
	     usleep(5000)) {
		workload_handle_signals(workload, signals);
		reap_orphans(&watch->job, workload->pid);
	}
	workload_cleanup(workload);
}

struct error *health_run(struct health_run *run, const struct signal_watch *signals,
			 struct assessment *assessment, int *interruption)
{
	AUTO(workload) struct workload workload = NO_WORKLOAD;
	AUTO(tracer) struct tracer *tracer = NULL;
	assessment->status = STATUS_TPROF_FAILED;
	TRY(workload_prepare(&workload, run->command, signals, false));
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	run->tracing.command_pid = workload.pid;
	TRY(tracer_open(&run->tracing, &tracer));

	AUTO(watch) struct watch watch;
	watch_init(&watch, run->tracing.limits, workload.pid, true);
	watch.refiner = tracer_refiner(tracer);
	struct error *error = workload_release(&workload);
	if (error) {
		assessment->status = workload.status;
		return error;
	}
	while (workload.pid && !assessment->was_aborted) {
		struct pollfd signal_fd = { .fd = signals->fd, .events = POLLIN };
		/* Glances can be far apart, and the tracer must not run wild in between. */
		const uint64_t tick = monotonic_ns() + 20 * NS_PER_MS;
		poll_until(&signal_fd, 1, MIN(watch.next_glance_ns, tick));
		const int request = workload_handle_signals(&workload, signals);
		*interruption = request ? request : *interruption;
		if (signal_fd.revents)
			reap_orphans(&watch.job, workload.pid);
		if (!workload.pid)
			break;
		tracer_poll(tracer);
		watch_poll(&watch);
		assessment->was_aborted = run->aborts && judge_is_certain(&watch.judge);
	}
	tracer_stop(tracer);
	if (assessment->was_aborted) {
		judge_finish(&watch.judge);
		end_job(&watch, &workload, signals);
	} else {
		watch_finish(&watch, &workload);
	}
	assessment->has_status = true;
	assessment->status = workload.status;
	return tracer_finish(tracer, &watch, assessment);
}
