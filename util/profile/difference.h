/* What changed between two profiles, by function. */
#pragma once
#include "profile/profile.h"

struct cost {
	uint64_t samples, period;
};

struct change {
	const char *symbol, *dso; /* the profiles own them */
	struct cost old, new;
};

struct difference {
	struct change total;
	VEC(struct change) functions; /* the largest change first */
};

/* Renames what a rebuild renames, so that the same function has the same name on both sides. */
void profiles_align(struct profile *old, struct profile *new);
/* `difference` starts zeroed. */
void difference_build(struct difference *difference, const struct selection *old,
		      const struct selection *new);
void difference_cleanup(struct difference *difference);

double cost_amount(struct cost cost, enum weight weight);
/* Not finite when the old cost is 0. */
double change_percent(const struct change *change, enum weight weight);
double change_amount(const struct change *change, enum weight weight);
/* Whether sampling alone could explain it. A function must clear a higher bar, since there are
 * many. */
bool change_is_noise(const struct change *change, enum weight weight);
