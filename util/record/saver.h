/* Copies binaries to the cache on a thread of its own, while the recording goes on. */
#pragma once

#include "buildid/cache.h"

struct saver;

/* Borrows `root`. */
struct saver *saver_create(const char *root);
/* Waits for the copies, and leaves a note on the first that failed. Returns whether any was new. */
bool saver_finish(struct saver *saver, note_vec *notes);
/* Takes over `fd`. `file` must be a constant. */
void saver_add(struct saver *saver, const struct cache_key *key, const char *file, int fd);
