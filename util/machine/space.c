#include "machine/space.h"

void space_release(struct space *space)
{
	if (!space || --space->users)
		return;
	vec_free(&space->mappings);
	free(space);
}

static struct space *make_private(struct space *shared)
{
	if (shared && shared->users == 1)
		return shared;
	struct space *space = NEW(struct space);
	space->users = 1;
	space->generated = shared ? shared->generated : 0;
	if (shared)
		vec_append(&space->mappings, shared->mappings.at, shared->mappings.len);
	space_release(shared);
	return space;
}

void space_map(struct space **slot, struct mapping mapping, uint64_t new_version)
{
	const size_t first = space_rank(*slot, mapping.start);
	size_t end = first;
	while (*slot && end < (*slot)->mappings.len &&
	       (*slot)->mappings.at[end].start < mapping.end)
		end++;
	if (mapping.start >= mapping.end || (first == end && mapping.binary == NO_ID))
		return;
	struct space *space = *slot = make_private(*slot);
	space->version = new_version;
	space->generated = mapping.is_generated ? mapping.binary : space->generated;
	vec_reserve(&space->mappings, 2);

	struct mapping *all = space->mappings.at, pieces[3];
	size_t count = 0;
	if (first < end && all[first].start < mapping.start) {
		pieces[count] = all[first];
		pieces[count++].end = mapping.start;
	}
	if (mapping.binary != NO_ID)
		pieces[count++] = mapping;
	if (first < end && all[end - 1].end > mapping.end) {
		pieces[count] = all[end - 1];
		pieces[count++].start = mapping.end;
	}
	memmove(all + first + count, all + end, (space->mappings.len - end) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	space->mappings.len += count - (end - first);
}
