/*
 * The one parser of event streams: files, folders, pipes and live rings.
 * It hands on the kernel's records in time order, and takes the rest into the recording.
 */
#pragma once

#include "base/progress.h"
#include "perfdata/input.h"
#include "perfdata/record.h"

struct reader;

/* `path` is a file, a folder from `perf record --threads`, or "-" for standard input. */
MUST_USE struct error *reader_open(const char *path, struct progress *progress,
				   struct reader **result);
/* Reads what reader_feed() is given. The caller adds the events to reader_recording(). */
struct reader *reader_for_feeding(void);
void reader_close(struct reader *reader);
DEFINE_AUTO(reader, struct reader, reader_close)

/* It grows while a pipe is read. */
struct recording *reader_recording(struct reader *reader);
/* The path, or "standard input". */
const char *reader_name(const struct reader *reader);
/* Whether it is reading a file, as against a pipe, and has records still to hand on. */
bool reader_has_more(const struct reader *reader);
/* Whether the recording is described in full before any record is read. */
bool reader_has_whole_header(const struct reader *reader);
/* What was cut or stepped over. Complete once reading has ended. */
const note_vec *reader_notes(const struct reader *reader);

/* Embed this, and recover the outer struct with container_of(). */
struct record_handler {
	struct error *(*record)(struct record_handler *handler, const struct record *record);
	/*
	 * Records stay valid until the next pause. One comes every few megabytes, before the reader
	 * waits for more input, and at the end. May be NULL.
	 */
	struct error *(*pause)(struct record_handler *handler);
};

MUST_USE struct error *reader_run(struct reader *reader, struct record_handler *handler);
/*
 * Takes over a block of whole records, hands on those whose turn has come, and pauses. After the
 * last block, reader_run() hands on the rest.
 */
MUST_USE struct error *reader_feed(struct reader *reader, struct block *block, bool ends_round,
				   struct record_handler *handler);
/*
 * For a handler: the user half of a sample's callchain, which the kernel delivered later under
 * `cookie`. Empty when it never came.
 */
MUST_USE struct error *reader_deferred_chain(struct reader *reader, uint64_t cookie,
					     struct cursor *chain);
