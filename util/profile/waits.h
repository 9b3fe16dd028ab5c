/* Turns the samples of `record --off-cpu`, taken as threads leave a CPU, into samples of how long
 * they stayed away. */
#pragma once
#include "profile/session.h"

struct wait {
	struct sample sample; /* the thread waits while this has an event and no period */
	struct placed_sample placed;
	bool has_exited;
};

/* Starts zeroed. */
struct waits {
	VEC(struct wait) by_thread;
	struct idmap index_by_tid;
	uint64_t now;
};

void waits_begin(struct waits *waits, const struct placed_sample *placed);
/* Takes a SWITCH, FORK or EXIT, after all samples before it have begun. Returns a wait that it
 * ends, or NULL. */
const struct placed_sample *waits_apply(struct waits *waits, const struct recording *recording,
					const struct record *record);
/* Ends the wait at the latest time seen. NULL if it is none. */
const struct placed_sample *waits_end(const struct waits *waits, struct wait *wait);
void waits_cleanup(struct waits *waits);
