/* A selection's samples, thread by thread. It needs DETAIL_PID and DETAIL_TID. */
#pragma once
#include "profile/profile.h"

struct profile_thread {
	int32_t pid, tid;
	const char *comm; /* the name under which it did the most */
	uint64_t weight, comm_weight;
	u32_vec moments; /* in the profile's timeline */
};

/* Starts zeroed. */
struct threads {
	VEC(struct profile_thread) all;
	u32_vec by_entry; /* NO_ID for an entry that is not selected */
};

void threads_build(struct threads *threads, const struct selection *selection);
void threads_cleanup(struct threads *threads);
