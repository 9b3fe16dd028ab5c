/* Adds up the parts of a profile that lack names or whole stacks, and explains the largest. */
#pragma once

#include "profile/session.h"

struct gap {
	uint32_t binary;
	enum stack_end end; /* STACK_WHOLE when it is names that are missing */
	uint64_t weight;
};

struct gaps {
	VEC(struct gap) all;
	struct idmap by_cause;
	uint64_t total_weight;
};

void gaps_add(struct gaps *gaps, struct gap gap);
/* Leaves `gaps` empty. */
void gaps_explain(struct gaps *gaps, struct session *session, note_vec *notes);
