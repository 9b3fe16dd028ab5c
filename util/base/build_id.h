/* A binary's build-id, as recordings, ELF notes and the cache all carry it. */
#pragma once

#include "base/cursor.h"

/* Recordings have room for 20 bytes, so a longer id counts by its first 20. */
enum { BUILD_ID_MAX = 20 };

struct build_id {
	uint8_t size; /* 0: there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

struct build_id build_id_from(const uint8_t *bytes, size_t size);
struct build_id_text build_id_text(const struct build_id *id);
bool build_id_parse(const char *text, struct build_id *id);
/* Finds the id in a run of ELF notes. */
struct build_id build_id_from_notes(struct cursor notes, size_t alignment);

/* Old recordings pad short ids with zeros and keep no size, so only the padded bytes count. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}
