#include "base/text.h"

#include <ctype.h>
#include <wchar.h>

size_t utf8_decode(const char *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	*code_point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t value = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*code_point = value;
	return length;
}

bool is_control_character(uint32_t code_point)
{
	return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
	       (code_point >= 0x2028 && code_point <= 0x202e) ||
	       (code_point >= 0x2066 && code_point <= 0x2069);
}

void buf_text(byte_buf *buf, const char *text)
{
	for (;;) {
		const char *const plain = text;
		while (*text >= 0x20 && *text < 0x7f)
			text++;
		buf_add(buf, plain, (size_t)(text - plain));
		if (!*text)
			return;
		uint32_t code_point;
		const size_t length = utf8_decode(text, &code_point);
		if (length && !is_control_character(code_point)) {
			buf_add(buf, text, length);
			text += length;
		} else {
			buf_printf(buf, "\\x%02x", (uint8_t)*text++);
		}
	}
}

size_t text_width(const char *text)
{
	size_t width = 0;
	while (*text) {
		uint32_t code_point = 0;
		const size_t length = *text & 0x80 ? utf8_decode(text, &code_point) : 1;
		const int columns = length > 1 ? wcwidth((wchar_t)code_point) : 1;
		width += columns < 0 ? 1 : (size_t)columns;
		text += MAX(length, 1);
	}
	return width;
}

void buf_shell_word(byte_buf *buf, const char *text)
{
	bool plain = *text != '\0';
	for (const char *c = text; *c; c++)
		plain = plain && (isalnum((unsigned char)*c) || strchr("_-+=,.:/@%", *c));
	if (plain) {
		buf_str(buf, text);
		return;
	}
	buf_char(buf, '\'');
	for (; *text; text++)
		if (*text == '\'')
			buf_str(buf, "'\\''");
		else
			buf_char(buf, *text);
	buf_char(buf, '\'');
}

size_t bom_size(const char *text, size_t size)
{
	return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

enum { LONGEST_WORD = 64 };

/* Insertions, deletions, changes and swaps of neighbours each cost one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			const bool same = tolower((uint8_t)a[i - 1]) == tolower((uint8_t)b[j - 1]);
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + !same);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	const size_t typed_length = strlen(suggestion->typed), length = strlen(word);
	if (typed_length > LONGEST_WORD || length > LONGEST_WORD)
		return;
	const size_t tolerated = typed_length < 5 ? 1 : typed_length < 12 ? 2 : 3;
	size_t distance = edit_distance(suggestion->typed, typed_length, word, length);
	if (typed_length >= 3 && after_prefix(word, suggestion->typed))
		distance = MIN(distance, tolerated);
	if (distance <= tolerated && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}
