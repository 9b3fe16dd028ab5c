/* Checking the cache's entries, and taking them out. */
#pragma once

#include "buildid/listing.h"
/* Whether each file is what its entry says. */
MUST_USE struct error *cache_verify(const struct cache_entry *entry);
MUST_USE struct error *cache_remove(const char *root, const struct cache_entry *entry);

struct cache_limits {
	uint64_t size, age_ns; /* 0 is no limit */
};

/* Leaves in `entries` those that must go for the rest to fit, least recently used first. */
void cache_choose_evictions(cache_entry_vec *entries, struct cache_limits limits);
/* Removes links to nothing, old markers of misses, and what killed writers left. */
void cache_sweep(const char *root);
/* Keeps it within `cap`, but for entries in recent use. Without a cap, says when it is large.
 */
void cache_mind_size(const char *root, uint64_t cap, uint64_t spared_since_ns, note_vec *notes);
