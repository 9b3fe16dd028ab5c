#include "base/buf.h"

#include <stdarg.h>

enum { MAX_DIGITS = 24 };

static void add_padded(byte_buf *buf, const char *first, const char *end, size_t width, char pad)
{
	const size_t length = (size_t)(end - first);
	if (width > length)
		buf_fill(buf, pad, width - length);
	buf_add(buf, first, length);
}

static char *decimal_before(char *end, uint64_t value)
{
	do
		*--end = (char)('0' + value % 10);
	while (value /= 10);
	return end;
}

void buf_decimal(byte_buf *buf, uint64_t value, size_t width, char pad)
{
	char digits[MAX_DIGITS], *const end = digits + MAX_DIGITS;
	add_padded(buf, decimal_before(end, value), end, width, pad);
}

void buf_signed(byte_buf *buf, int64_t value, size_t width)
{
	char digits[MAX_DIGITS], *const end = digits + MAX_DIGITS;
	char *first = decimal_before(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
	if (value < 0)
		*--first = '-';
	add_padded(buf, first, end, width, ' ');
}

void buf_hex(byte_buf *buf, uint64_t value, size_t width)
{
	char digits[MAX_DIGITS], *const end = digits + MAX_DIGITS, *first = end;
	do
		*--first = "0123456789abcdef"[value & 15];
	while (value >>= 4);
	add_padded(buf, first, end, width, ' ');
}

void buf_printf(byte_buf *buf, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list args;
		vec_reserve(buf, room);
		va_start(args, format);
		const int length = vsnprintf(buf->at + buf->len, room, format, args);
		va_end(args);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buf->len += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

char *buf_cstr(byte_buf *buf)
{
	vec_reserve(buf, 1);
	buf->at[buf->len] = '\0';
	return buf->at;
}

struct short_text human_count(uint64_t count)
{
	struct short_text result = { 0 };
	char digits[MAX_DIGITS], *const end = digits + MAX_DIGITS, *out = result.text;
	for (const char *digit = decimal_before(end, count); digit < end; digit++) {
		if (out > result.text && (end - digit) % 3 == 0)
			*out++ = ',';
		*out++ = *digit;
	}
	return result;
}

static struct short_text scaled(uint64_t amount, const char *const units[4])
{
	struct short_text result;
	double value = (double)amount;
	size_t unit = 0;
	for (; value >= 999.5 && unit < 3; unit++)
		value /= 1000;
	const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, units[unit]);
	return result;
}

struct short_text human_size(uint64_t bytes)
{
	return scaled(bytes, (const char *const[]){ "bytes", "KB", "MB", "GB" });
}

struct short_text human_time(uint64_t ns)
{
	return scaled(ns, (const char *const[]){ "ns", "us", "ms", "s" });
}
