#include "record/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "record/history.h"

/* Only its owner can enter it, which is all the access control there is. */
static struct error *private_folder(char **path)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR"), *temporary = getenv("TMPDIR");
	struct stat status;
	*path = must_asprintf("%s/tprof-monitors-%u",
			      runtime && access(runtime, W_OK) == 0 ? runtime
			      : temporary			    ? temporary
								    : "/tmp",
			      geteuid());
	if ((mkdir(*path, 0700) != 0 && errno != EEXIST) || lstat(*path, &status) != 0)
		return error_system(errno, "cannot create %s", *path);
	return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 077)
		       ? NULL
		       : error_hint(error_new("%s is not this user's private folder", *path),
				    "remove it, or set XDG_RUNTIME_DIR");
}

static struct error *address_of(const char *name, struct sockaddr_un *address)
{
	AUTO(heap) char *folder = NULL;
	TRY(private_folder(&folder));
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!*name || *name == '.' || strchr(name, '/') ||
	    snprintf(address->sun_path, sizeof(address->sun_path), "%s/%s", folder, name) >=
		    (int)sizeof(address->sun_path))
		return error_hint(error_usage("'%s' cannot name a monitor", name),
				  "use a short word");
	return NULL;
}

struct error *monitor_ask(const char *name, enum monitor_request request, int *fd)
{
	struct sockaddr_un address;
	TRY(address_of(name, &address));
	*fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (*fd >= 0 && connect(*fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    write_all(*fd, &(char){ (char)request }, 1) == 0)
		return NULL;
	return error_hint(error_new("no monitor named %s is running", name),
			  "`tprof monitor list` shows this user's");
}

struct error *monitor_names(str_vec *names)
{
	AUTO(heap) char *folder = NULL;
	TRY(private_folder(&folder));
	list_folder_at(AT_FDCWD, folder, names);
	return NULL;
}

struct monitor {
	const struct monitor_options *options;
	struct sockaddr_un address;
	struct history history;
	int listener, stream, recorder;
};

static void monitor_cleanup(struct monitor *monitor)
{
	history_cleanup(&monitor->history);
	fd_cleanup(&monitor->listener);
	fd_cleanup(&monitor->stream);
}

static struct error *claim_name(struct monitor *monitor)
{
	TRY(address_of(monitor->options->name, &monitor->address));
	AUTO(heap) char *folder = path_folder(monitor->address.sun_path);
	AUTO(fd) int lock = open(folder, O_RDONLY | O_CLOEXEC);
	AUTO(fd) int rival = -1;
	flock(lock, LOCK_EX);
	if (!error_discard(monitor_ask(monitor->options->name, MONITOR_DESCRIBE, &rival)))
		return error_hint(
			error_new("a monitor named %s is running already", monitor->options->name),
			"stop it, or give this one another name");
	unlink(monitor->address.sun_path);
	monitor->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (monitor->listener < 0 ||
	    bind(monitor->listener, (struct sockaddr *)&monitor->address,
		 sizeof(monitor->address)) != 0 ||
	    listen(monitor->listener, 16) != 0)
		return error_system(errno, "cannot listen on %s", monitor->address.sun_path);
	return NULL;
}

static void take_records(struct monitor *monitor)
{
	char bytes[64 * KIB];
	const ssize_t got = TEMP_FAILURE_RETRY(read(monitor->stream, bytes, sizeof(bytes)));
	if (got <= 0)
		fd_cleanup(&monitor->stream);
	else if (!history_add(&monitor->history, bytes, (size_t)got, monotonic_ns()))
		kill(monitor->recorder, SIGTERM);
}

/* Returns false when it is to stop. */
static bool answer(struct monitor *monitor)
{
	AUTO(fd) int client = accept4(monitor->listener, NULL, NULL, SOCK_CLOEXEC);
	char request = 0;
	if (poll(&(struct pollfd){ client, POLLIN, 0 }, 1, 1000) != 1 ||
	    read(client, &request, 1) != 1)
		return true;
	if (request == MONITOR_STOP) {
		unlink(monitor->address.sun_path);
		if (monitor->stream >= 0)
			kill(monitor->recorder, SIGTERM);
		while (monitor->stream >= 0)
			take_records(monitor);
		return false;
	}
	if (monitor->stream >= 0)
		history_add(&monitor->history, "", 0, monotonic_ns());
	if (request == MONITOR_DESCRIBE)
		dprintf(client, "%s the last %s of %s, in %s (pid %d)",
			monitor->stream < 0 ? "has ended, and holds" : "keeps",
			human_time(monitor->history.span_ns).text, monitor->options->subject,
			human_size(monitor->history.past.len + monitor->history.chunk_bytes).text,
			getpid());
	/* A slow reader must not hold up the recorder. */
	if (request == MONITOR_CAPTURE && fork() == 0) {
		fd_cleanup(&monitor->listener);
		_exit(history_write(&monitor->history, client) != 0);
	}
	return true;
}

static __attribute__((noreturn)) void serve(struct monitor *monitor, int nothing)
{
	setsid();
	signal(SIGCHLD, SIG_IGN);
	for (int fd = 0; fd < 3; fd++)
		dup2(nothing, fd);
	for (bool goes_on = chdir("/") == 0; goes_on;) {
		struct pollfd fds[] = { { monitor->stream, POLLIN, 0 },
					{ monitor->listener, POLLIN, 0 } };
		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[0].revents)
			take_records(monitor);
		goes_on = !fds[1].revents || answer(monitor);
	}
	_exit(0);
}

struct error *monitor_start(const struct monitor_options *options)
{
	AUTO(monitor)
	struct monitor monitor = { options,
				   .history = { .span_ns = options->span_ns,
						.most_bytes = options->most_bytes },
				   .listener = -1, .stream = -1 };
	AUTO(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO(fd) int complaints = memfd_create("complaints", MFD_CLOEXEC);
	AUTO(fd) int writing = -1;
	TRY(claim_name(&monitor));
	TRY(make_pipe(&monitor.stream, &writing));
	TRY(spawn(&(struct spawning){ options->recorder,
				      { nothing, writing, complaints },
				      .has_own_session = true },
		  &monitor.recorder));
	fd_cleanup(&writing);
	take_records(&monitor);
	if (monitor.stream < 0) {
		wait_for_status(monitor.recorder);
		unlink(monitor.address.sun_path);
		AUTO(heap) char *said = read_text("/proc/self/fd/%d", complaints);
		char *rest = said, *message = strsep(&rest, "\n");
		const char *cause = message ? after_prefix(message, "error: ") : NULL,
			   *hint = rest ? after_prefix(rest, "hint: ") : NULL;
		return error_hint(error_new("%s", cause ? cause : "the recorder ended at once"),
				  "%s", hint ? hint : "try `tprof record` on the same processes");
	}
	const int pid = fork();
	if (pid == 0)
		serve(&monitor, nothing);
	return pid < 0 ? error_system(errno, "cannot start the monitor") : NULL;
}
