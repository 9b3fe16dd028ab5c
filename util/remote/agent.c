#include "remote/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/process.h"
#include "events/workload.h"
#include "remote/frames.h"

enum { WATCH_LINK = STREAM_COUNT, WATCH_SIGNALS, WATCH_INPUT, WATCH_COUNT };

struct agent {
	struct pollfd fds[WATCH_COUNT];
	struct signal_watch signals;
	struct workload child;
	int input, session;
	bool was_stopped;
	byte_buf frame, unwritten;
	char *program, *cache;
};

static void agent_cleanup(struct agent *agent)
{
	vec_free(&agent->frame);
	vec_free(&agent->unwritten);
	free(agent->program);
	free(agent->cache);
}

static struct error *open_streams(struct agent *agent)
{
	for (int stream = 0; stream < STREAM_COUNT; stream++) {
		AUTO(fd) int reading = -1;
		AUTO(fd) int writing = -1;
		TRY(make_pipe(&reading, &writing));
		fcntl(reading, F_SETFL, O_NONBLOCK);
		agent->fds[stream] = (struct pollfd){
			fcntl(reading, F_DUPFD_CLOEXEC, FIRST_STREAM_FD + STREAM_COUNT), POLLIN, 0
		};
		dup3(writing, FIRST_STREAM_FD + stream, O_CLOEXEC);
	}
	return NULL;
}

static struct error *start_child(struct agent *agent)
{
	AUTO(vec) VEC(const char *) argv = { 0 };
	AUTO(fd) int reading = -1;
	const char *const first[] = { agent->program, "--buildid-dir", agent->cache, "-c",
				      "buildid.max-size=1G" };
	vec_append(&argv, first, ARRAY_SIZE(first));
	for (const char *word = buf_cstr(&agent->frame); word < agent->frame.at + agent->frame.len;
	     word += strlen(word) + 1)
		vec_push(&argv, word);
	vec_push(&argv, NULL);
	TRY(make_pipe(&reading, &agent->input));
	fcntl(agent->input, F_SETFL, O_NONBLOCK);
	TRY(spawn(&(struct spawning){ argv.at,
				      { reading, FIRST_STREAM_FD + STREAM_OUTPUT,
					FIRST_STREAM_FD + STREAM_ERROR },
				      .has_own_session = true },
		  &agent->child.pid));
	agent->session = agent->child.pid;
	return NULL;
}

static void feed_child(struct agent *agent)
{
	const ssize_t written = write(agent->input, agent->unwritten.at, agent->unwritten.len);
	if (written < 0) {
		agent->unwritten.len = errno == EAGAIN ? agent->unwritten.len : 0;
		return;
	}
	agent->unwritten.len -= (size_t)written;
	memmove(agent->unwritten.at, agent->unwritten.at + written, agent->unwritten.len);
	if (!agent->unwritten.len)
		frame_send(STDOUT_FILENO, FRAME_READY, "", 0);
}

static void obey(struct agent *agent)
{
	const uint32_t kind = frame_receive(STDIN_FILENO, &agent->frame);
	if (kind == FRAME_SIGNAL && agent->frame.len) {
		kill(agent->child.pid, agent->frame.at[0]);
		agent->was_stopped = true;
	} else if (kind == FRAME_INPUT) {
		buf_add(&agent->unwritten, agent->frame.at, agent->frame.len);
		if (!agent->frame.len)
			fd_cleanup(&agent->input);
	} else {
		agent->fds[WATCH_LINK].fd = -1;
		workload_terminate(&agent->child);
	}
}

static void relay_until_end(struct agent *agent)
{
	agent->fds[WATCH_LINK] = (struct pollfd){ STDIN_FILENO, POLLIN, 0 };
	agent->fds[WATCH_SIGNALS] = (struct pollfd){ agent->signals.fd, POLLIN, 0 };
	while (agent->child.pid) {
		agent->fds[WATCH_INPUT] =
			(struct pollfd){ agent->unwritten.len ? agent->input : -1, POLLOUT, 0 };
		poll(agent->fds, WATCH_COUNT, agent->child.kill_at_ns ? 100 : -1);
		for (uint32_t stream = 0; stream < STREAM_COUNT; stream++)
			if (agent->fds[stream].revents)
				frame_relay(STDOUT_FILENO, stream, agent->fds[stream].fd,
					    LARGEST_CHUNK);
		if (agent->fds[WATCH_INPUT].revents)
			feed_child(agent);
		if (agent->fds[WATCH_LINK].revents)
			obey(agent);
		agent->was_stopped |= workload_handle_signals(&agent->child, &agent->signals) != 0;
	}
	/* With no terminal here, nothing else would end the command's own children. */
	if (agent->was_stopped || agent->child.kill_at_ns)
		kill(-agent->session, SIGKILL);
	/* A pipe holds at most this much, and a process left in the background could write for
	 * ever. */
	for (uint32_t stream = 0; stream < STREAM_COUNT; stream++)
		frame_relay(STDOUT_FILENO, stream, agent->fds[stream].fd, MIB);
	frame_send(STDOUT_FILENO, FRAME_EXIT, &(uint8_t){ (uint8_t)agent->child.status }, 1);
}

static void hand_out_files(struct agent *agent)
{
	for (uint32_t kind; (kind = frame_receive(STDIN_FILENO, &agent->frame)) != FRAME_NONE;) {
		if (kind != FRAME_WANT)
			continue;
		AUTO(heap)
		char *path = must_asprintf("%s/%s", agent->cache, buf_cstr(&agent->frame));
		AUTO(fd) int fd = strstr(path, "/../") ? -1 : open_regular(path);
		ssize_t sent;
		while ((sent = frame_relay(STDOUT_FILENO, FRAME_FILE, fd, LARGEST_CHUNK)) > 0)
			continue;
		if (sent < 0)
			frame_send(STDOUT_FILENO, FRAME_FILE, "", 0);
	}
}

struct error *agent_serve(void)
{
	AUTO(agent)
	struct agent agent = { .child = NO_WORKLOAD, .input = -1, .program = own_path() };
	AUTO(heap) char *folder = path_folder(agent.program);
	agent.cache = must_asprintf("%s/cache", folder);
	/* The settings come from the other machine. */
	setenv("PERF_CONFIG", "/dev/null", 1);
	TRY(open_streams(&agent));
	dprintf(STDOUT_FILENO, "\n" AGENT_GREETING "%d\n", getpid());
	if (frame_receive(STDIN_FILENO, &agent.frame) != FRAME_START)
		return NULL;
	TRY(signal_watch_start(&agent.signals));
	TRY(start_child(&agent));
	relay_until_end(&agent);
	hand_out_files(&agent);
	return NULL;
}
