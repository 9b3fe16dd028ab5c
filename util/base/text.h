/* Untrusted names as inert text. */
#pragma once

#include "base/buf.h"

/* The length of the valid UTF-8 sequence at `text` and its code point, or 0. */
size_t utf8_decode(const char *text, uint32_t *code_point);
/* Whether a terminal would act on the character, or reorder the line around it. */
bool is_control_character(uint32_t code_point);

/* Appends `text` with control characters and invalid UTF-8 spelled as \xNN. */
void buf_text(byte_buf *buf, const char *text);
/* The columns that a terminal gives to text which buf_text() has been over. */
size_t text_width(const char *text);
/* Appends `text` as one shell word. */
void buf_shell_word(byte_buf *buf, const char *text);

/* The length of the byte-order mark that some editors put at the start of a file, or 0. */
size_t bom_size(const char *text, size_t size);

/* Keeps the offered word that is nearest to a mistyped one. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is near */
	size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *word);
