/* Names a session's locations and chains in a profile's terms, each one once. */
#pragma once

#include "base/errands.h"
#include "profile/labels.h"
#include "profile/profile.h"

struct named_location {
	bool is_wanted, is_resolved;
	bool starts_threads;
	uint32_t job, first_frame;
	uint32_t list; /* its functions, innermost first */
	struct resolution found;
};

/* The locations of one binary. The kernel and its modules count as one. */
struct naming_job {
	VEC(struct unresolved) waiting;
	source_frame_vec frames;
};

/* Must stay where it is. */
struct naming {
	struct profile *profile;
	struct session *session;
	unsigned details;
	VEC(struct named_location) locations;
	VEC(struct naming_job) jobs;
	struct idmap job_by_binary;
	struct errands *helper;
	struct errand errand;
	u32_vec lists_by_chain; /* two for each chain, whole and cut, each one more than its id */
	struct labels labels;
	u32_vec scratch;
	byte_buf label;
};

void naming_init(struct naming *naming, struct profile *profile, struct session *session,
		 unsigned details);
void naming_cleanup(struct naming *naming);
/* Call at the session's pauses. A spare core then looks up the locations that are new. */
void naming_get_ahead(struct naming *naming);
/* Call once the session has run, and before all that follows. */
void naming_catch_up(struct naming *naming);

static inline void naming_want(struct naming *naming, uint32_t location)
{
	naming->locations.at[location].is_wanted = true;
}

/* Names the wanted locations, with binaries side by side. */
void naming_resolve(struct naming *naming);
/* The list of a chain whose locations have been named. */
uint32_t naming_chain(struct naming *naming, uint32_t id, bool is_cut);
