/* Names of generated code, from a process's perf map and jitdump. */
#pragma once

#include "base/cursor.h"
#include "base/intern.h"
#include "buildid/cache.h"
#include "machine/binary.h"

struct jit_function {
	uint64_t start, size;
	uint64_t time; /* 0 when it is not known */
	uint32_t epoch, name;
};

/* Starts zeroed. */
struct jit_table {
	VEC(struct jit_function) functions; /* by start, once it is sealed */
	u64_vec reach;			    /* the furthest end up to each function */
	u64_vec epoch_times;
	struct pool names;
};

void jit_table_add_map(struct jit_table *table, const char *text, size_t size);
/* `has_times` says that the recording uses the same clock as the dump. */
void jit_table_add_dump(struct jit_table *table, struct cursor dump, bool has_times);
/* Adds what jit_table_save() wrote. */
void jit_table_add_saved(struct jit_table *table, const char *text, size_t size);
void jit_table_save(const struct jit_table *table, byte_buf *out);
/* Call after adding, before any search. */
void jit_table_seal(struct jit_table *table);
uint32_t jit_table_epoch(const struct jit_table *table, uint64_t time);
/* NULL when nothing covers the place. When two names may be right, it gives both. */
const char *jit_table_find(struct jit_table *table, uint64_t place, uint64_t *start);
void jit_table_cleanup(struct jit_table *table);

/* Where the cache keeps a recorded process's names. */
struct cache_key jit_cache_key(const struct recording *recording, int32_t pid);
/* Whether a mapping of this file announces a jitdump. */
bool is_jitdump_path(const char *path);
