#include "base/build_id.h"

#include <elf.h>

struct build_id build_id_from(const uint8_t *bytes, size_t size)
{
	const struct build_id none = { 0 };
	struct build_id id = { .size = (uint8_t)MIN(size, BUILD_ID_MAX) };
	if (bytes)
		memcpy(id.bytes, bytes, id.size);
	return build_id_equal(&id, &none) ? none : id;
}

struct build_id_text build_id_text(const struct build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text result = { 0 };
	for (size_t i = 0; i < id->size; i++) {
		result.text[2 * i] = digits[id->bytes[i] >> 4];
		result.text[2 * i + 1] = digits[id->bytes[i] & 15];
	}
	return result;
}

bool build_id_parse(const char *text, struct build_id *id)
{
	const size_t length = strlen(text);
	if (length < 4 || length % 2 || strspn(text, "0123456789abcdefABCDEF") != length)
		return false;
	*id = (struct build_id){ .size = (uint8_t)MIN(length / 2, BUILD_ID_MAX) };
	for (size_t i = 0; i < id->size; i++)
		id->bytes[i] =
			(uint8_t)strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return true;
}

struct build_id build_id_from_notes(struct cursor notes, size_t alignment)
{
	enum { NOTE_HEADER = 12 };
	while (cursor_left(&notes) >= NOTE_HEADER) {
		const uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		const uint32_t type = cursor_u32(&notes);
		const uint8_t *name = cursor_take(
			&notes, align_up(NOTE_HEADER + name_size, alignment) - NOTE_HEADER);
		const uint8_t *contents = cursor_take(&notes, size);
		if (name && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    memcmp(name, "GNU", 4) == 0)
			return build_id_from(contents, size);
		cursor_take(&notes, align_up(size, alignment) - size);
	}
	return (struct build_id){ 0 };
}
