#include "events/workload.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"

static const int watched_signals[] = {
	SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2
};

struct error *signal_watch_start(struct signal_watch *watch)
{
	sigset_t watched;
	sigemptyset(&watched);
	sigemptyset(&watch->originally_ignored);
	array_each(number, watched_signals) {
		struct sigaction action;
		if (sigaction(*number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&watch->originally_ignored, *number);
		if (*number != SIGHUP || !sigismember(&watch->originally_ignored, SIGHUP))
			sigaddset(&watched, *number);
	}
	/* While it is ignored, a child's status is thrown away. */
	signal(SIGCHLD, SIG_DFL);
	watch->fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch->fd < 0)
		return error_system(errno, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &watched, &watch->original_mask);
	return NULL;
}

void signal_watch_cleanup(struct signal_watch *watch)
{
	/* The signals stay blocked: a late one must not cost the result, or change the exit status.
	 */
	fd_cleanup(&watch->fd);
}

static __attribute__((noreturn)) void
run_child(int gate, char *const *argv, const struct signal_watch *signals, bool stdout_to_stderr)
{
	char go;
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(STATUS_TPROF_FAILED);
	if (stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (sigismember(&signals->originally_ignored, SIGCHLD))
		signal(SIGCHLD, SIG_IGN);
	sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
	execvp(argv[0], argv);
	const int failure = errno;
	send(gate, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

struct error *workload_prepare(struct workload *workload, char *const *argv,
			       const struct signal_watch *signals, bool stdout_to_stderr)
{
	int ends[2];
	*workload = NO_WORKLOAD;
	workload->name = argv[0];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_system(errno, "cannot start %s", argv[0]);
	const pid_t pid = fork();
	const int failure = errno;
	if (pid == 0) {
		close(ends[0]);
		run_child(ends[1], argv, signals, stdout_to_stderr);
	}
	close(ends[1]);
	workload->gate = ends[0];
	workload->pid = MAX(pid, 0);
	return pid < 0 ? error_hint(error_system(failure, "cannot start %s", argv[0]),
				    "raise the limit that `ulimit -u` shows")
		       : NULL;
}

static void reap(struct workload *workload, int options)
{
	int status;
	if (!workload->pid || TEMP_FAILURE_RETRY(wait4(workload->pid, &status, options,
						       &workload->usage)) != workload->pid)
		return;
	workload->status =
		WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
	workload->pid = 0;
}

struct error *workload_release(struct workload *workload)
{
	AUTO(fd) int gate = take_fd(&workload->gate);
	int failure = 0;
	/* A successful exec closes the other end. */
	if (send(gate, "g", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(read(gate, &failure, sizeof(failure))) != sizeof(failure))
		return NULL;
	reap(workload, 0);
	if (failure == ENOENT)
		return error_hint(
			error_new("%s: command not found", workload->name),
			"check its spelling and PATH; a program in this folder needs ./ in front");
	return error_hint(error_system(failure, "cannot run %s", workload->name),
			  "check that it is an executable program");
}

void workload_terminate(struct workload *workload)
{
	if (!workload->pid || workload->kill_at_ns)
		return;
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT);
	workload->kill_at_ns = monotonic_ns() + 5 * NS_PER_SEC;
}

void workload_cleanup(struct workload *workload)
{
	fd_cleanup(&workload->gate);
	if (workload->pid)
		kill(workload->pid, SIGKILL);
	reap(workload, 0);
}

int workload_handle_signals(struct workload *workload, const struct signal_watch *signals)
{
	int request = 0;
	for (struct signalfd_siginfo info;
	     read(signals->fd, &info, sizeof(info)) == sizeof(info);) {
		const int number = (int)info.ssi_signo;
		if (number == SIGCHLD) {
			reap(workload, WNOHANG);
			continue;
		}
		request = number == SIGUSR1 || number == SIGUSR2 ? request : number;
		/* What the terminal sends, the command gets too. */
		if (!workload->pid || (info.ssi_code == SI_KERNEL &&
				       getpgid(workload->pid) == getpgrp() && number != SIGHUP))
			continue;
		/* A shell's background job ignores SIGINT, and the command has inherited that. */
		if (number == SIGINT && sigismember(&signals->originally_ignored, number))
			workload_terminate(workload);
		else
			kill(workload->pid, number);
	}
	if (workload->pid && workload->kill_at_ns && monotonic_ns() >= workload->kill_at_ns)
		kill(workload->pid, SIGKILL);
	return request;
}

uint64_t workload_cpu_ns(const struct workload *workload, bool with_kernel)
{
	return timeval_ns(workload->usage.ru_utime) +
	       (with_kernel ? timeval_ns(workload->usage.ru_stime) : 0);
}

void workload_wait(struct workload *workload, const struct signal_watch *signals)
{
	while (workload->pid) {
		poll(&(struct pollfd){ .fd = signals->fd, .events = POLLIN }, 1,
		     workload->kill_at_ns ? 100 : -1);
		workload_handle_signals(workload, signals);
	}
}
