/* A growable run of bytes, with the formatters that hot output paths use instead of printf. */
#pragma once

#include "base/vec.h"

typedef VEC(char) byte_buf;

static inline void buf_add(byte_buf *buf, const void *bytes, size_t size)
{
	vec_append(buf, bytes, size);
}

static inline void buf_char(byte_buf *buf, char c)
{
	vec_push(buf, c);
}

static inline void buf_str(byte_buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

static inline void buf_fill(byte_buf *buf, char c, size_t count)
{
	vec_reserve(buf, count);
	memset(buf->at + buf->len, c, count);
	buf->len += count;
}

/* Binary values, in this machine's byte order. */
static inline void buf_u32(byte_buf *buf, uint32_t value)
{
	buf_add(buf, &value, sizeof(value));
}

static inline void buf_u64(byte_buf *buf, uint64_t value)
{
	buf_add(buf, &value, sizeof(value));
}

/* Text numbers, padded on the left to `width`. */
void buf_decimal(byte_buf *buf, uint64_t value, size_t width, char pad);
void buf_signed(byte_buf *buf, int64_t value, size_t width);
void buf_hex(byte_buf *buf, uint64_t value, size_t width);
PRINTF(2, 3) void buf_printf(byte_buf *buf, const char *format, ...);

/* Terminates the contents without counting the NUL. Valid until the next change. */
char *buf_cstr(byte_buf *buf);

/* Short forms for people, held in the result itself: "12,345", "1.5 MB", "20.1 ms". */
struct short_text {
	char text[32];
};
struct short_text human_count(uint64_t count);
struct short_text human_size(uint64_t bytes);
struct short_text human_time(uint64_t ns);
