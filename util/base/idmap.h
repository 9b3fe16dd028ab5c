/* A hash map from a pair of 64-bit words to a 32-bit id. A zeroed one is empty. */
#pragma once

#include "base/common.h"

struct idmap_slot {
	uint64_t a, b;
	uint32_t id;
	bool used;
};

struct idmap {
	struct idmap_slot *slots;
	size_t capacity, count;
};

void idmap_grow(struct idmap *map);
void idmap_remove(struct idmap *map, uint64_t a, uint64_t b);
void idmap_cleanup(struct idmap *map);

static inline uint64_t pair_of(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline size_t idmap_hash(uint64_t a, uint64_t b)
{
	uint64_t mixed = (a ^ (a >> 32)) * 0x9e3779b97f4a7c15 + b;
	mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
	return (size_t)(mixed ^ (mixed >> 32));
}

static inline struct idmap_slot *idmap_probe(const struct idmap *map, uint64_t a, uint64_t b)
{
	for (size_t at = idmap_hash(a, b);; at++) {
		struct idmap_slot *slot = &map->slots[at & (map->capacity - 1)];
		if (!slot->used || (slot->a == a && slot->b == b))
			return slot;
	}
}

/* Starts fetching the key's slot. In a large map that takes longer than all the rest of a look-up.
 */
static inline void idmap_prefetch(const struct idmap *map, uint64_t a, uint64_t b)
{
	if (map->count)
		prefetch(&map->slots[idmap_hash(a, b) & (map->capacity - 1)]);
}

/* The key's id, or NO_ID. */
static inline uint32_t idmap_get(const struct idmap *map, uint64_t a, uint64_t b)
{
	if (!map->count)
		return NO_ID;
	const struct idmap_slot *slot = idmap_probe(map, a, b);
	return slot->used ? slot->id : NO_ID;
}

/* Where the key's id is kept: NO_ID for a new key. Valid until the map next changes. */
static inline uint32_t *idmap_entry(struct idmap *map, uint64_t a, uint64_t b)
{
	if (map->count * 3 >= map->capacity * 2)
		idmap_grow(map);
	struct idmap_slot *slot = idmap_probe(map, a, b);
	if (!slot->used) {
		*slot = (struct idmap_slot){ a, b, NO_ID, true };
		map->count++;
	}
	return &slot->id;
}

/* Gives a new key the id `next`. The key is new exactly when `next` comes back. */
static inline uint32_t idmap_intern(struct idmap *map, uint64_t a, uint64_t b, size_t next)
{
	uint32_t *id = idmap_entry(map, a, b);
	if (*id == NO_ID)
		*id = (uint32_t)next;
	return *id;
}

/* Adds the key to a map that serves as a set, and tells whether it is new. */
static inline bool idmap_add(struct idmap *map, uint64_t a, uint64_t b)
{
	const size_t before = map->count;
	*idmap_entry(map, a, b) = 0;
	return map->count != before;
}
