/*
 * Threads that take turns at work which cannot wait. The scheduler shares a CPU by thread, so among
 * thousands of busy ones a single thread runs only every few seconds. Here each turn falls to
 * another member, and the crew grows with the crowd.
 */
#pragma once
#include "base/error.h"

#define ON_THE_CLOCK SIZE_MAX

struct turn {
	size_t source; /* which of the duty's descriptors signalled, or ON_THE_CLOCK */
	/* The member's own. On its stack, a profiler would copy it with each sample. */
	uint8_t *scratch;
	bool is_crowded; /* losing the CPU would mean a long wait */
};

/* Embed this, and recover the outer struct with container_of(). */
struct duty {
	/* Any member may be kept waiting at any point, so a turn must never wait for another. */
	void (*take_turn)(struct duty *duty, const struct turn *turn);
	/* A turn is taken at each interval, and whenever one of the descriptors signals input. */
	uint64_t interval_ns;
	int_vec fds; /* -1 is skipped */
	bool listens_only_in_crowd;
	size_t scratch_size;
	size_t known_rivals; /* threads that exist already, and may all get busy at once */
};

struct crew;

MUST_USE struct error *crew_start(struct duty *duty, struct crew **result);
/* Waits for the turns that are under way. */
void crew_destroy(struct crew *crew);
DEFINE_AUTO(crew, struct crew, crew_destroy)
