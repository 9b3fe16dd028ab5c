/*
 * The one way to read untrusted bytes. A read past the end gives zeros and sets `overrun`,
 * so a parser checks once, after a group of reads.
 */
#pragma once

#include "base/common.h"

struct cursor {
	const uint8_t *at, *end;
	bool swap; /* the bytes are in the other order */
	bool overrun;
};

/* What an empty cursor points at. */
extern const uint8_t no_bytes[];

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	const uint8_t *start = bytes ? bytes : no_bytes;
	return (struct cursor){ start, start + size, swap, false };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

/* Steps over `size` bytes and returns them, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *in, uint64_t size)
{
	if (__builtin_expect(size > cursor_left(in), 0)) {
		in->at = in->end;
		in->overrun = true;
		return NULL;
	}
	in->at += size;
	return in->at - size;
}

static inline const uint8_t *cursor_take_array(struct cursor *in, uint64_t count, size_t item_size)
{
	uint64_t size;
	return cursor_take(in, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* Steps over `size` bytes and returns a cursor on them, which shares any overrun. */
static inline struct cursor cursor_split(struct cursor *in, uint64_t size)
{
	const uint8_t *start = cursor_take(in, size);
	struct cursor part = cursor_over(start, start ? (size_t)size : 0, in->swap);
	part.overrun = in->overrun;
	return part;
}

/* A cursor on `size` bytes at `offset` from the current place. */
static inline struct cursor cursor_slice(struct cursor whole, uint64_t offset, uint64_t size)
{
	cursor_take(&whole, offset);
	return cursor_split(&whole, size);
}

static inline uint8_t cursor_u8(struct cursor *in)
{
	const uint8_t *byte = cursor_take(in, 1);
	return byte ? *byte : 0;
}

#define DEFINE_CURSOR_READ(bits)                                                             \
	static inline uint##bits##_t cursor_u##bits(struct cursor *in)                       \
	{                                                                                    \
		uint##bits##_t value = 0;                                                    \
		const uint8_t *bytes = cursor_take(in, sizeof(value));                       \
		if (bytes)                                                                   \
			memcpy(&value, bytes, sizeof(value));                                \
		return __builtin_expect(in->swap, 0) ? __builtin_bswap##bits(value) : value; \
	}
DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

static inline int32_t cursor_i32(struct cursor *in)
{
	return (int32_t)cursor_u32(in);
}

/* A number in groups of 7 bits, lowest first. */
static inline uint64_t cursor_leb(struct cursor *in, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0;; shift += 7) {
		const uint8_t byte = cursor_u8(in);
		value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 && shift < 57
				       ? value | UINT64_MAX << (shift + 7)
				       : value;
	}
}

/* A string that ends in a NUL, in place; "" after an overrun. */
static inline const char *cursor_string(struct cursor *in)
{
	const uint8_t *nul = memchr(in->at, '\0', cursor_left(in));
	const uint8_t *start = cursor_take(in, nul ? (uint64_t)(nul - in->at) + 1 : UINT64_MAX);
	return start ? (const char *)start : "";
}

/* A new copy of the remaining bytes, up to any NUL. */
static inline char *cursor_copy_text(struct cursor in)
{
	return must_strndup((const char *)in.at, cursor_left(&in));
}
