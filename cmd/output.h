/* Where a command's results go: standard output, or the file that -o names. */
#pragma once

#include "base/file.h"

struct output {
	struct sink sink;
	const char *path; /* NULL for standard output */
};

#define NO_OUTPUT ((struct output){ .sink.fd = -1 })

/* `path` may be NULL or "-". It must not be `input`, which may be NULL too. */
MUST_USE struct error *output_open(struct output *output, const char *path, const char *input);
/* NULL is standard error. A file keeps what it has until output_discard_old(), so a failed run
 * loses nothing. */
MUST_USE struct error *output_open_beside_command(struct output *output, const char *path);
void output_discard_old(struct output *output);
MUST_USE struct error *refuse_to_overwrite(const char *path, const char *input);
/* Flushes. A reader that has gone away is no failure. */
MUST_USE struct error *output_finish(struct output *output);
void output_cleanup(struct output *output);
/* Writes `text` to standard output. */
MUST_USE struct error *output_text(const byte_buf *text);
