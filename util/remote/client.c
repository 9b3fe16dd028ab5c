#include "remote/client.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>

#include "base/file.h"
#include "events/workload.h"
#include "profile/inventory.h"

char *remote_stream_path(const struct link *link, int stream)
{
	return must_asprintf("/proc/%d/fd/%d", link->agent_pid, FIRST_STREAM_FD + stream);
}

static struct error *dropped(void)
{
	return error_hint(error_new("the link to the target dropped"),
			  "what had arrived is kept, and the command there is ended");
}

static struct error *store(struct remote_job *job, uint32_t stream, const byte_buf *bytes)
{
	int code =
		job->sinks[stream] < 0 ? 0 : write_all(job->sinks[stream], bytes->at, bytes->len);
	if (stream == FIRST_FILE_STREAM && job->recording && bytes->len) {
		code = code || job->recording_copy < 0
			       ? code
			       : write_all(job->recording_copy, bytes->at, bytes->len);
		job->has_recorded = true;
		TRY(output_file_publish(job->recording));
	}
	return code ? error_system(code, "cannot write what the target sent") : NULL;
}

struct error *remote_run(struct link *link, struct remote_job *job)
{
	enum { LINK, SIGNALS, INPUT };
	AUTO(signal_watch) struct signal_watch signals = { .fd = -1 };
	AUTO(vec) byte_buf frame = { 0 };
	vec_each(word, &job->words)
		buf_add(&frame, *word, strlen(*word) + 1);
	TRY(signal_watch_start(&signals));
	frame_send(link->to, FRAME_START, frame.at, frame.len);
	if (!job->forwards_input)
		frame_send(link->to, FRAME_INPUT, "", 0);
	struct pollfd fds[] = { { link->from, POLLIN, 0 },
				{ signals.fd, POLLIN, 0 },
				{ job->forwards_input ? STDIN_FILENO : -1, POLLIN, 0 } };
	for (;;) {
		poll(fds, ARRAY_SIZE(fds), -1);
		for (struct signalfd_siginfo info;
		     read(signals.fd, &info, sizeof(info)) == sizeof(info);)
			if (info.ssi_signo != SIGCHLD)
				frame_send(link->to, FRAME_SIGNAL,
					   &(uint8_t){ (uint8_t)info.ssi_signo }, 1);
		/* Little at a time, so that neither side ever waits to write while the other does.
		 */
		if (fds[INPUT].revents) {
			if (frame_relay(link->to, FRAME_INPUT, STDIN_FILENO, 32 * KIB) < 0)
				frame_send(link->to, FRAME_INPUT, "", 0);
			fds[INPUT].fd = -1;
		}
		if (!fds[LINK].revents)
			continue;
		const uint32_t kind = frame_receive(link->from, &frame);
		if (kind < STREAM_COUNT) {
			TRY(store(job, kind, &frame));
		} else if (kind == FRAME_READY && job->forwards_input) {
			fds[INPUT].fd = STDIN_FILENO;
		} else if (kind == FRAME_EXIT && frame.len) {
			job->status = (uint8_t)frame.at[0];
			/* Fetching can take long, and may be interrupted. */
			sigprocmask(SIG_SETMASK, &signals.original_mask, NULL);
			return NULL;
		} else {
			return dropped();
		}
	}
}

static void want_missing(struct session *session, const struct binary *binary,
			 archive_item_vec *wanted)
{
	struct finder *finder = resolver_finder(session->resolver);
	const struct build_id *id = binary_build_id(binary, session->recording);
	const struct cache_key key = { binary->path, id ? *id : (struct build_id){ 0 },
				       binary->identity.stamp };
	if (binary->kind == BINARY_ANONYMOUS)
		vec_push(wanted, { jit_cache_key(session->recording, binary->pid), CACHE_JIT });
	if ((binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO) || (!id && !key.stamp))
		return;
	const struct elf_file *code = finder_code(finder, binary),
			      *debug = finder_debug(finder, binary);
	if (!code)
		vec_push(wanted, { key, binary->kind == BINARY_VDSO ? CACHE_VDSO : CACHE_ELF });
	if (!debug && !(code && elf_has_dwarf(code)))
		vec_push(wanted, { key, CACHE_DEBUG });
}

static struct error *receive_file(struct link *link, const char *cache,
				  const struct archive_item *item, uint64_t *fetched_bytes)
{
	AUTO(fd) int fd = memfd_create("fetched", MFD_CLOEXEC);
	AUTO(vec) byte_buf chunk = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	const bool is_elf = cache_is_elf_file(item->file);
	const uint64_t before = *fetched_bytes;
	do {
		if (frame_receive(link->from, &chunk) != FRAME_FILE)
			return dropped();
		const int code = is_elf ? write_all(fd, chunk.at, chunk.len) : 0;
		*fetched_bytes += chunk.len;
		if (code || *fetched_bytes - before > 8192 * (uint64_t)MIB)
			return error_system(code ? code : EFBIG, "cannot fetch %s", item->key.path);
		buf_add(&text, chunk.at, is_elf ? 0 : chunk.len);
	} while (chunk.len);
	return *fetched_bytes == before ? NULL
	       : is_elf			? cache_add_elf(cache, &item->key, item->file, fd)
			: cache_add_bytes(cache, &item->key, item->file, text.at, text.len);
}

struct error *remote_fetch_binaries(struct link *link, struct session *session,
				    uint64_t *fetched_bytes)
{
	enum { AHEAD = 8 };
	AUTO(heap) bool *was_hit = NULL;
	AUTO(vec) archive_item_vec wanted = { 0 };
	TRY(session_find_hits(session, &was_hit));
	vec_each(binary, &session->machine.binaries)
		if (was_hit[(*binary)->id])
			want_missing(session, *binary, &wanted);
	for (size_t asked = 0, received = 0; received < wanted.len; received++) {
		for (; asked < MIN(wanted.len, received + AHEAD); asked++) {
			AUTO(heap) char *entry = cache_entry_name(&wanted.at[asked].key);
			AUTO(heap)
			char *path = must_asprintf("%s/%s", entry, wanted.at[asked].file);
			frame_send(link->to, FRAME_WANT, path, strlen(path));
		}
		progress_update(session->options->progress, "Fetching binaries", received,
				wanted.len);
		TRY(receive_file(link, session->options->symbols.cache, &wanted.at[received],
				 fetched_bytes));
	}
	progress_end(session->options->progress);
	return NULL;
}
