/*
 * Gives each distinct run of bytes a dense id and one lasting copy.
 * A zeroed pool is empty. Copies are aligned to 8 bytes, end in a NUL and never move.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

struct arena {
	VEC(char *) chunks;
	char *next;
	size_t room;
};

void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
void arena_cleanup(struct arena *arena);

struct interned {
	const void *bytes;
	size_t size;
};

struct pool {
	VEC(struct interned) items;
	struct idmap by_hash;
	struct arena arena;
};

uint32_t pool_add(struct pool *pool, const void *bytes, size_t size);
void pool_cleanup(struct pool *pool);

static inline uint32_t pool_add_str(struct pool *pool, const char *text)
{
	return pool_add(pool, text, strlen(text));
}

static inline const char *pool_str(const struct pool *pool, uint32_t id)
{
	return pool->items.at[id].bytes;
}
