#include "health/window.h"

enum { NUMBER_COUNT = sizeof(struct window_numbers) / sizeof(int64_t) };

static void add_word(byte_buf *out, const char *text)
{
	buf_char(out, '\t');
	for (; *text; text++)
		buf_char(out, *text == '\t' || *text == '\n' ? ' ' : *text);
}

void window_encode(const struct window *window, byte_buf *out)
{
	int64_t numbers[NUMBER_COUNT];
	memcpy(numbers, &window->is, sizeof(numbers));
	array_each(number, numbers)
		buf_printf(out, "%" PRId64 " ", *number);
	add_word(out, window->comm);
	add_word(out, window->function);
	buf_char(out, '\n');
}

bool window_decode(char *line, struct window *window)
{
	int64_t numbers[NUMBER_COUNT] = { 0 };
	char *text = strsep(&line, "\t");
	const char *comm = strsep(&line, "\t");
	array_each(number, numbers)
		*number = strtoll(text, &text, 10);
	memcpy(&window->is, numbers, sizeof(numbers));
	COPY_TEXT(window->comm, comm ? comm : "");
	COPY_TEXT(window->function, line ? line : "");
	return line && window->is.length > 0 && window->is.start >= 0 &&
	       window->is.start < INT64_MAX / 4 && window->is.length < INT64_MAX / 4;
}
