#include "base/idmap.h"

void idmap_grow(struct idmap *map)
{
	const struct idmap old = *map;
	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = must_calloc_dense(map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].used)
			*idmap_probe(map, old.slots[i].a, old.slots[i].b) = old.slots[i];
	free(old.slots);
}

void idmap_remove(struct idmap *map, uint64_t a, uint64_t b)
{
	if (!map->count)
		return;
	struct idmap_slot *removed = idmap_probe(map, a, b);
	if (!removed->used)
		return;
	removed->used = false;
	map->count--;
	/* Later keys of the same cluster may have probed past the new hole. */
	for (size_t at = (size_t)(removed - map->slots) + 1;; at++) {
		struct idmap_slot *slot = &map->slots[at & (map->capacity - 1)];
		if (!slot->used)
			return;
		const struct idmap_slot moved = *slot;
		slot->used = false;
		*idmap_probe(map, moved.a, moved.b) = moved;
	}
}

void idmap_cleanup(struct idmap *map)
{
	free(map->slots);
	*map = (struct idmap){ 0 };
}
