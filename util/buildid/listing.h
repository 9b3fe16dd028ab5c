/* What the cache holds. */
#pragma once
#include "buildid/cache.h"

struct cache_entry {
	char *folder;
	char *path; /* of the binary */
	struct build_id id;
	uint32_t stamp;
	str_vec files;
	uint64_t size, used_ns;
};
typedef VEC(struct cache_entry) cache_entry_vec;

/* LIST_NAMES may leave out an entry's files, size and time of use, which is twice as quick. */
enum list_detail { LIST_NAMES, LIST_ALL };

/* Sorted by path. */
void cache_list(const char *root, enum list_detail detail, cache_entry_vec *entries);
void cache_entry_cleanup(struct cache_entry *entry);
void cache_entries_cleanup(cache_entry_vec *entries);
/* Reads an entry's name, such as "usr/bin/ls/ID", into a key whose path the caller frees. */
bool cache_parse_entry_name(const char *name, struct cache_key *key, char **path);
