#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>

#include "base/text.h"

struct error *parse_bool(const char *text, bool *value)
{
	static const char *const words[] = { "true", "yes", "on", "false", "no", "off", "" };
	array_each(word, words) {
		if (strcasecmp(text, *word) == 0) {
			*value = word - words < 3;
			return NULL;
		}
	}
	int64_t number = 0;
	if (error_discard(parse_integer(text, INT64_MIN, INT64_MAX, &number)))
		return error_hint(error_usage("'%s' is neither true nor false", text),
				  "use true or false");
	*value = number != 0;
	return NULL;
}

struct error *parse_integer(const char *text, int64_t least, int64_t most, int64_t *value)
{
	static const char units[] = "kmg";
	char *end;
	errno = 0;
	int64_t number = strtoll(text, &end, 0);
	bool fits = errno == 0;
	const bool has_digits = end > text;
	const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
	if (unit) {
		end++;
		fits &= !__builtin_mul_overflow(number, INT64_C(1024) << (10 * (unit - units)),
						&number);
	}
	const bool is_number = has_digits && !*end;
	if (is_number && fits && number >= least && number <= most) {
		*value = number;
		return NULL;
	}
	struct error *error =
		error_usage("'%s' is %s", text, is_number ? "out of range" : "not a whole number");
	if (most == INT64_MAX)
		return error_hint(error, "use a number of at least %" PRId64, least);
	return error_hint(error, "use a number from %" PRId64 " to %" PRId64, least, most);
}

static bool read_decimal(const char *text, double *value, const char **rest)
{
	char *end;
	*value = strtod(text, &end);
	*rest = end + strspn(end, " ");
	return end > text && *value >= 0 && *value < 1e18;
}

struct error *parse_percent(const char *text, double *value)
{
	const char *rest;
	if (read_decimal(text, value, &rest) && (!*rest || streq(rest, "%")))
		return NULL;
	return error_hint(error_usage("'%s' is not a percentage", text),
			  "use a number such as 0.5 or 10");
}

struct error *parse_number(const char *text, double *value)
{
	const char *rest;
	if (read_decimal(text, value, &rest) && !*rest)
		return NULL;
	return error_hint(error_usage("'%s' is not a number", text), "use one such as 2 or 0.5");
}

struct error *parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "", 1e9 },     { "ns", 1 },	{ "us", 1e3 },
		      { "ms", 1e6 },   { "s", 1e9 },	{ "m", 60e9 },
		      { "min", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 } };
	const char *rest;
	double amount;
	if (read_decimal(text, &amount, &rest)) {
		array_each(unit, units) {
			if (strcasecmp(rest, unit->name) == 0 && amount * unit->ns < 9e18) {
				*ns = (uint64_t)(amount * unit->ns + 0.5);
				return NULL;
			}
		}
	}
	return error_hint(error_usage("'%s' is not a length of time", text),
			  "use seconds, or a unit as in 250ms, 1.5s or 2m");
}

struct error *parse_choice(const char *text, const char *const *choices, int *index)
{
	AUTO(vec) byte_buf valid = { 0 };
	for (int i = 0; choices[i]; i++) {
		if (strcasecmp(text, choices[i]) == 0) {
			*index = i;
			return NULL;
		}
		buf_printf(&valid, "%s%s",
			   i == 0	    ? ""
			   : choices[i + 1] ? ", "
					    : " or ",
			   choices[i]);
	}
	return error_hint(error_usage("'%s' is not a valid value", text), "use %s",
			  buf_cstr(&valid));
}

struct error *parse_ranges(const char *text, int_vec *numbers)
{
	enum { WIDEST_RANGE = 1 << 16 };
	AUTO(str_vec) str_vec ranges = { 0 };
	str_vec_split(&ranges, text, ",");
	bool valid = ranges.len > 0;
	vec_each(range, &ranges) {
		char *end;
		const long first = strtol(*range, &end, 10);
		const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
		valid = valid && isdigit((unsigned char)**range) && !*end && first <= last &&
			last < INT_MAX && last - first < WIDEST_RANGE;
		for (long number = first; valid && number <= last; number++)
			vec_push(numbers, (int)number);
	}
	int_vec_sort_unique(numbers);
	if (valid)
		return NULL;
	return error_hint(error_usage("'%s' is not a list of numbers", text),
			  "use commas and ranges, as in 0,2-5");
}
