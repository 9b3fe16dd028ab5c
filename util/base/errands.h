/* A thread that runs what it is handed, in turn. Only one thread may hand it work. */
#pragma once

#include "base/parallel.h"

/* Embed this, and recover the outer struct with container_of(). It may free itself as it runs. */
struct errand {
	void (*run)(struct errand *errand);
	struct errand *next;
};

struct errands;

/* The thread starts with the first errand. */
struct errands *errands_create(void);
/* Waits for all of them first. */
void errands_destroy(struct errands *errands);
DEFINE_AUTO(errands, struct errands, errands_destroy)

/* Returns false, and leaves the errand undone, if there can be no thread. */
MUST_USE bool errands_try(struct errands *errands, struct errand *errand);
/* Without a thread, it runs at once. */
void errands_add(struct errands *errands, struct errand *errand);
/* How many have not yet ended. */
size_t errands_pending(struct errands *errands);
void errands_wait(struct errands *errands, size_t most_pending);
