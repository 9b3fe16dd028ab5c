/* The command that tprof wraps. It keeps its own streams, terminal and signals. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

enum {
	STATUS_TPROF_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128
};

/* Turns the signals that would end tprof into something to poll, until it is cleaned up. */
struct signal_watch {
	int fd;
	sigset_t original_mask, originally_ignored;
};

MUST_USE struct error *signal_watch_start(struct signal_watch *watch);
void signal_watch_cleanup(struct signal_watch *watch);

struct workload {
	const char *name;
	int pid; /* 0 when there is none, or once it has ended */
	int gate;
	int status; /* as a shell would give it */
	struct rusage usage;
	uint64_t kill_at_ns; /* once it has been asked to end */
};

#define NO_WORKLOAD ((struct workload){ .gate = -1 })

/* Forks, and holds the child just short of exec so that it can be measured from its first
 * instruction. */
MUST_USE struct error *workload_prepare(struct workload *workload, char *const *argv,
					const struct signal_watch *signals, bool stdout_to_stderr);
/* Lets it run. If it cannot, `status` says why. */
MUST_USE struct error *workload_release(struct workload *workload);
/* Asks it to end, and insists after a few seconds of workload_handle_signals(). */
void workload_terminate(struct workload *workload);
/* Kills a child that is still there. */
void workload_cleanup(struct workload *workload);
/* Reaps the child and passes signals on to it. Returns a signal that asks tprof itself to stop, or
 * 0. */
int workload_handle_signals(struct workload *workload, const struct signal_watch *signals);
/* What it and the children that it waited for used, once it has ended. */
uint64_t workload_cpu_ns(const struct workload *workload, bool with_kernel);
/* Handles signals until it has ended. */
void workload_wait(struct workload *workload, const struct signal_watch *signals);
