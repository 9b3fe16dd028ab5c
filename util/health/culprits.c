#include "health/culprits.h"

#include "health/window.h"

enum { MOST_CULPRITS = 4096 };

DEFINE_ORDER(worst_first, struct culprit)
{
	return a->lost != b->lost ? ORDER(b->lost, a->lost) : ORDER(a->pid, b->pid);
}

void culprits_rank(struct culprits *culprits, size_t most)
{
	vec_sort(&culprits->all, worst_first);
	culprits->all.len = MIN(culprits->all.len, most);
	idmap_cleanup(&culprits->by_pid);
	for (uint32_t i = 0; i < culprits->all.len; i++)
		*idmap_entry(&culprits->by_pid, (uint32_t)culprits->all.at[i].pid, 0) = i;
}

void culprits_add(struct culprits *culprits, int32_t pid, const char *comm, double lost)
{
	if (culprits->all.len == MOST_CULPRITS)
		culprits_rank(culprits, MOST_CULPRITS / 2);
	const uint32_t index = idmap_intern(&culprits->by_pid, (uint32_t)pid, 0, culprits->all.len);
	vec_cover(&culprits->all, index);
	struct culprit *culprit = &culprits->all.at[index];
	if (strncmp(culprit->comm, comm, sizeof(culprit->comm)) != 0)
		COPY_TEXT(culprit->comm, comm);
	culprit->pid = pid;
	culprit->lost += lost;
}

void culprits_cleanup(struct culprits *culprits)
{
	vec_free(&culprits->all);
	idmap_cleanup(&culprits->by_pid);
}
