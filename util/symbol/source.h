/* Where in the source an address lies. */
#pragma once

#include "base/vec.h"

/* An address has one for each inlined call, innermost first, and then one for the real function. */
struct source_frame {
	const char *name; /* as stored; NULL for the real function */
	const char *file; /* NULL when it is not known, or was not asked for */
	uint32_t line;
};
typedef VEC(struct source_frame) source_frame_vec;

/* Address ranges that each stand for something in another list. */
struct span {
	uint64_t start, end;
	uint32_t index;
};
typedef VEC(struct span) span_vec;

void spans_sort(span_vec *spans);
/* The index of the span that holds `address`, or NO_ID. */
uint32_t spans_find(const span_vec *spans, uint64_t address);
