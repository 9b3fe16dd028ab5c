#include "record/history.h"

#include <errno.h>
#include <signal.h>

#include "base/file.h"
#include "base/idmap.h"
#include "perfdata/format.h"

struct head {
	struct perf_event_header header;
	uint32_t words[4];
};

static struct head head_at(const byte_buf *records, size_t at)
{
	struct head head = { 0 };
	memcpy(&head, records->at + at, MIN(sizeof(head), records->len - at));
	/* What follows a short record is no part of it. */
	if (head.header.size < sizeof(head.header) + sizeof(head.words[0]))
		head.words[0] = 0;
	return head;
}

static size_t size_of(const struct head *head)
{
	return MAX((size_t)head->header.size, sizeof(head->header)) +
	       (head->header.type == RECORD_TRACING_DATA ? head->words[0] : 0);
}

static bool lasts(uint32_t type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
	       type == PERF_RECORD_KSYMBOL ||
	       (type >= RECORD_FIRST_USER_TYPE && type != RECORD_FINISHED_ROUND);
}

/* Goes from the newest record to the oldest. `ended` holds the threads that nothing later needs. */
static bool is_needed(const struct head *head, struct idmap *ended)
{
	const uint32_t type = head->header.type, pid = head->words[0];
	const uint32_t tid = type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ? head->words[2]
			     : type == PERF_RECORD_COMM				  ? head->words[1]
										  : pid;
	if (type == PERF_RECORD_KSYMBOL || type >= RECORD_FIRST_USER_TYPE)
		return true;
	/* A process can outlive its first thread. */
	if (type == PERF_RECORD_EXIT && (tid != pid || (kill((int)pid, 0) != 0 && errno == ESRCH)))
		idmap_add(ended, tid, 0);
	const bool has_ended = idmap_get(ended, tid, 0) != NO_ID;
	/* Before this the number was another thread's. A living child still has its parent's
	 * mappings. */
	if (type == PERF_RECORD_FORK)
		idmap_remove(ended, has_ended ? tid : head->words[1], 0);
	return !has_ended;
}

static void prune(struct history *history)
{
	AUTO(idmap) struct idmap ended = { 0 };
	AUTO(vec) u64_vec starts = { 0 };
	byte_buf *past = &history->past;
	for (size_t at = PIPE_HEADER_SIZE; at < past->len;) {
		const struct head head = head_at(past, at);
		vec_push(&starts, at);
		at += size_of(&head);
	}
	size_t kept = past->len;
	while (starts.len) {
		const size_t at = starts.at[--starts.len];
		const struct head head = head_at(past, at);
		if (is_needed(&head, &ended))
			memmove(past->at + (kept -= size_of(&head)), past->at + at, size_of(&head));
	}
	memmove(past->at + PIPE_HEADER_SIZE, past->at + kept, past->len - kept);
	history->pruned_size = past->len = PIPE_HEADER_SIZE + past->len - kept;
}

static void expire_oldest(struct history *history)
{
	byte_buf *records = &history->chunks.at[0].records;
	for (size_t at = 0; at < records->len;) {
		const struct head head = head_at(records, at);
		if (lasts(head.header.type))
			buf_add(&history->past, records->at + at, size_of(&head));
		at += size_of(&head);
	}
	history->chunk_bytes -= records->len;
	vec_free(records);
	memmove(history->chunks.at, history->chunks.at + 1,
		--history->chunks.len * sizeof(*history->chunks.at));
	if (history->past.len > 2 * history->pruned_size + 64 * KIB)
		prune(history);
}

bool history_add(struct history *history, const char *bytes, size_t size, uint64_t now_ns)
{
	byte_buf *partial = &history->partial;
	buf_add(partial, bytes, size);
	if (!history->past.len && partial->len < PIPE_HEADER_SIZE)
		return true;
	const size_t start = history->past.len ? 0 : PIPE_HEADER_SIZE;
	size_t end = start;
	buf_add(&history->past, partial->at, start);
	while (end + RECORD_HEADER_SIZE <= partial->len) {
		const struct head head = head_at(partial, end);
		if (size_of(&head) > partial->len - end)
			break;
		end += size_of(&head);
	}
	if (end > start) {
		vec_push(&history->chunks, { .arrived_ns = now_ns });
		buf_add(&vec_last(&history->chunks)->records, partial->at + start, end - start);
		history->chunk_bytes += end - start;
	}
	memmove(partial->at, partial->at + end, partial->len -= end);
	while (history->chunks.len &&
	       (history->chunks.at[0].arrived_ns + history->span_ns < now_ns ||
		history->chunk_bytes + history->past.len > history->most_bytes))
		expire_oldest(history);
	return history->past.len <= history->most_bytes;
}

int history_write(const struct history *history, int fd)
{
	int code = write_all(fd, history->past.at, history->past.len);
	vec_each(chunk, &history->chunks)
		code = code ? code : write_all(fd, chunk->records.at, chunk->records.len);
	return code;
}

void history_cleanup(struct history *history)
{
	vec_each(chunk, &history->chunks)
		vec_free(&chunk->records);
	vec_free(&history->chunks);
	vec_free(&history->partial);
	vec_free(&history->past);
}
