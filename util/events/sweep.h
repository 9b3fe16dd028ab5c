/* Empties the rings into a backlog. Any threads may do so side by side, and none waits for another.
 */
#pragma once
#include "events/backlog.h"
#include "events/rings.h"
#include "perfdata/record.h"

/* The last time for which an event was meant to be off. Its samples from then are dropped. */
struct time_off {
	_Atomic uint64_t from_ns, until_ns;
};

struct sweeper {
	const struct rings *rings;
	const struct recording *recording;
	const struct time_off *times_off; /* by event */
};

struct sweep {
	bool is_whole; /* false when the backlog is full */
	bool has_new_code;
	size_t bytes;
};

/* Starts with the ring of `first_cpu`. `scratch` has JOINED_SIZE bytes. */
struct sweep sweep_rings(const struct sweeper *sweeper, size_t first_cpu, uint8_t *scratch,
			 struct backlog *backlog);
/* The least time in which a ring can fill up, or 0 if the events come at no set rate. */
uint64_t sweep_deadline_ns(const struct sweeper *sweeper);
