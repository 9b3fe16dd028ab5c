/* The terminal browser. Its profile needs DETAIL_CALLERS, DETAIL_PID and DETAIL_TID. */
#pragma once
#include "output/view.h"

/* Embed this. */
struct annotator {
	struct error *(*annotate)(struct annotator *annotator, const char *symbol, const char *dso,
				  const char *event, byte_buf *text);
};

MUST_USE struct error *browse(const struct view *view, struct annotator *annotator);
