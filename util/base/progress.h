/* How long work tells whoever is watching how far it has come. */
#pragma once

#include "base/common.h"

struct progress {
	/* `total` is 0 when it is not known. A NULL `activity` means that the work is over. */
	void (*update)(struct progress *progress, const char *activity, uint64_t done,
		       uint64_t total);
};

static inline void progress_update(struct progress *progress, const char *activity, uint64_t done,
				   uint64_t total)
{
	if (progress)
		progress->update(progress, activity, done, total);
}

static inline void progress_end(struct progress *progress)
{
	progress_update(progress, NULL, 0, 0);
}
