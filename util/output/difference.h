/* What `tprof diff` shows. */
#pragma once
#include "base/buf.h"
#include "profile/difference.h"

struct difference_view {
	const struct difference *difference;
	const char *event_name;
	enum weight weight;
	bool counts_time;
	double percent_limit; /* a function with a smaller share on both sides is left out */
};

void write_difference_table(const struct difference_view *view, byte_buf *out);
void write_difference_json(const struct difference_view *view, const note_vec *notes,
			   byte_buf *out);
