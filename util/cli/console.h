/* What tprof says on standard error: errors, notes and progress. Names in them stay text. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/progress.h"

void console_error(const struct error *error);
void console_notes(const note_vec *notes);
/* The same lines, for showing elsewhere. */
void buf_notes(byte_buf *out, const note_vec *notes);
/* One line; the newline is added. */
PRINTF(1, 2) void console_line(const char *format, ...);

/* A line of progress that appears once work has lasted long enough to wonder about. */
struct progress_line {
	struct progress progress;
	uint64_t next_draw_ns;
	bool visible;
};

/* NULL unless standard error is a terminal. */
struct progress *progress_line_init(struct progress_line *line);

bool wants_colour(int fd);
