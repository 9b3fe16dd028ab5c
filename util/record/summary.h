/* What a finished recording has to say for itself. */
#pragma once

#include "base/error.h"

struct hot_function {
	char *name, *dso;
	uint64_t period;
};

struct record_summary {
	char *event_name;	  /* the one that the hottest functions are for */
	uint64_t samples, period; /* over all events; of that one */
	uint64_t lost, bytes;
	VEC(struct hot_function) hottest;
	note_vec notes;
};

void record_summary_cleanup(struct record_summary *summary);
