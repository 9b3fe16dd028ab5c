/* Names a session's locations and chains in a profile's terms, each one once. */
#pragma once

#include "profile/profile.h"

struct named_location {
	bool is_wanted;
	struct resolution found;
	uint32_t list; /* its functions, innermost first */
};

struct naming {
	struct profile *profile;
	struct session *session;
	unsigned details;
	VEC(struct named_location) locations;
	u32_vec lists_by_chain; /* two for each chain, whole and cut, each one more than its id */
	struct idmap name_by_symbol;
	u32_vec scratch;
	byte_buf label;
};

void naming_init(struct naming *naming, struct profile *profile, struct session *session,
		 unsigned details);
void naming_cleanup(struct naming *naming);

static inline void naming_want(struct naming *naming, uint32_t location)
{
	naming->locations.at[location].is_wanted = true;
}

/* Names the wanted locations, with binaries side by side. */
void naming_resolve(struct naming *naming);
/* The list of a chain whose locations have been named. */
uint32_t naming_chain(struct naming *naming, uint32_t id, bool is_cut);
