/* One function's cost, instruction by instruction. */
#pragma once
#include "profile/profile.h"

struct instruction {
	uint64_t address, samples, period;
	char *text;	  /* NULL when the code is not at hand */
	const char *file; /* or NULL; the session owns it */
	uint32_t line;
};

struct annotated_function {
	char *name;
	const struct binary *binary;
	uint64_t start, samples, period;
	uint64_t built_ns; /* 0 when it is not known */
	VEC(struct instruction) instructions;
};

/* Starts zeroed. */
struct annotation {
	VEC(struct annotated_function) functions; /* all that have the name, heaviest first */
	char *event_name;
	uint64_t all_period;
	note_vec notes;
};

/* Reads the session. `event` may be NULL. */
MUST_USE struct error *annotation_build(struct annotation *annotation, struct session *session,
					const char *symbol, const char *event);
void annotation_cleanup(struct annotation *annotation);
