/* Folded stacks: one line of text for each distinct stack. */
#pragma once

#include "output/view.h"

struct folded_line {
	const char *text;
	uint64_t weights[2]; /* two, for comparing profiles */
};

struct folded {
	struct pool texts;
	VEC(struct folded_line) lines;
};

/* Adds the selection's weights to column 0 or 1. */
void folded_add(struct folded *folded, const struct selection *selection, size_t column);
/* Writes the lines in order, each with its first `columns` weights. */
void folded_write(struct folded *folded, size_t columns, struct sink *out);
void folded_cleanup(struct folded *folded);
