#include "base/intern.h"

#include "base/hash.h"

void *arena_alloc(struct arena *arena, size_t size)
{
	size = align_up(size, 8);
	if (size > arena->room || !arena->next) {
		arena->room = MAX(size, 4 * KIB << MIN(arena->chunks.len, 8));
		arena->next = must_malloc(arena->room);
		vec_push(&arena->chunks, arena->next);
	}
	char *const start = arena->next;
	arena->next += size;
	arena->room -= size;
	return start;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);
	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

void arena_cleanup(struct arena *arena)
{
	vec_each(chunk, &arena->chunks)
		free(*chunk);
	vec_free(&arena->chunks);
	*arena = (struct arena){ 0 };
}

uint32_t pool_add(struct pool *pool, const void *bytes, size_t size)
{
	/* 128 bits of hash stand for the contents, which saves a cache miss on each hit. */
	const XXH128_hash_t hash = XXH3_128bits(bytes, size);
	const uint32_t id = idmap_intern(&pool->by_hash, hash.low64, hash.high64, pool->items.len);
	if (id == pool->items.len)
		vec_push(&pool->items, { arena_copy(&pool->arena, bytes, size), size });
	return id;
}

void pool_cleanup(struct pool *pool)
{
	vec_free(&pool->items);
	idmap_cleanup(&pool->by_hash);
	arena_cleanup(&pool->arena);
}
