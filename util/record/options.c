#include "record/options.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "base/parse.h"
#include "perfdata/format.h"

struct error *stack_options_parse(const char *text, struct stack_options *stacks)
{
	static const char *const modes[] = { "unwind", "fp", "dwarf", "none", NULL };
	AUTO(str_vec) str_vec words = { 0 };
	int mode = 0;
	int64_t size = 0;
	str_vec_split(&words, text, ",");
	TRY(parse_choice(words.len == 1 || words.len == 2 ? words.at[0] : text, modes, &mode));
	if (words.len == 2)
		TRY(parse_integer(words.at[1], 1, LARGEST_RECORD + 8, &size));
	*stacks = (struct stack_options){ (enum stack_mode)mode,
					  (uint32_t)MIN(size, LARGEST_RECORD) };
	return NULL;
}

struct error *ring_size_parse(const char *text, size_t *size)
{
	const size_t length = strlen(text), page = (size_t)getpagesize();
	const int unit = length ? toupper((unsigned char)text[length - 1]) : 0;
	const bool in_pages = !isalpha(unit);
	AUTO(heap) char *number = must_strndup(text, length - (unit == 'B'));
	int64_t amount = 0;
	TRY(parse_integer(number, 1, (int64_t)(1024 * MIB / (in_pages ? page : 1)), &amount));
	*size = (size_t)amount * (in_pages ? page : 1);
	return NULL;
}

struct error *frequency_parse(const char *text, uint64_t *frequency)
{
	int64_t hertz = -1;
	if (strcasecmp(text, "max") != 0)
		TRY(parse_integer(text, 1, INT32_MAX, &hertz));
	*frequency = (uint64_t)hertz;
	return NULL;
}
