/* Who took the job's CPUs, in bounded memory. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

struct culprit {
	int32_t pid; /* 0 for those that cannot be seen */
	char comm[32];
	double lost; /* in any unit, the same for all */
};

struct culprits {
	VEC(struct culprit) all;
	struct idmap by_pid;
};

void culprits_add(struct culprits *culprits, int32_t pid, const char *comm, double lost);
/* Sorts them worst first, and keeps at most `most`. */
void culprits_rank(struct culprits *culprits, size_t most);
void culprits_cleanup(struct culprits *culprits);
