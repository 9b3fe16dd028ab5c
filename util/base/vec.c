#include "base/vec.h"

#include <ctype.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(wanted, *capacity ? *capacity * 2 : 8);
	return must_have(reallocarray(items, *capacity, item_size));
}

void str_vec_cleanup(str_vec *strings)
{
	vec_each(string, strings)
		free(*string);
	vec_free(strings);
}

void str_vec_split(str_vec *pieces, const char *text, const char *separators)
{
	while (*text) {
		const char *end = text + strcspn(text, separators);
		const char *const next = *end ? end + 1 : end;
		while (text < end && isspace((unsigned char)*text))
			text++;
		while (end > text && isspace((unsigned char)end[-1]))
			end--;
		if (end > text)
			vec_push(pieces, must_strndup(text, (size_t)(end - text)));
		text = next;
	}
}

bool str_vec_has(const str_vec *strings, const char *text)
{
	vec_each(string, strings)
		if (streq(*string, text))
			return true;
	return false;
}

bool int_vec_has(const int_vec *numbers, int number)
{
	vec_each(each, numbers)
		if (*each == number)
			return true;
	return false;
}

DEFINE_ORDER(ascending, int)
{
	return ORDER(*a, *b);
}

void int_vec_sort_unique(int_vec *numbers)
{
	size_t kept = 0;
	vec_sort(numbers, ascending);
	vec_each(number, numbers)
		if (!kept || numbers->at[kept - 1] != *number)
			numbers->at[kept++] = *number;
	numbers->len = kept;
}
