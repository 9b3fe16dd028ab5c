/*
 * Writes a recording as a file or as a pipe. A file is readable after every flush, by perf too,
 * so one whose recorder dies loses only what was not flushed.
 */
#pragma once

#include "perfdata/metadata.h"

struct writer;

/* Writes the header. Borrows `fd` and `recording`, whose events must be complete. */
MUST_USE struct error *writer_start(int fd, enum container container,
				    const struct recording *recording, struct writer **result);
void writer_destroy(struct writer *writer);
DEFINE_AUTO(writer, struct writer, writer_destroy)

/* Where the encoders append records. */
byte_buf *writer_records(struct writer *writer);
void writer_add_extra(struct writer *writer, enum extra extra, const char *text);
MUST_USE struct error *writer_flush(struct writer *writer);
/* Flushes, and adds the recording's features as they now are. */
MUST_USE struct error *writer_finish(struct writer *writer);
uint64_t writer_size(const struct writer *writer);
