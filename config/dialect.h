/*
 * perfconfig's dialect of ini, normalised to plain entries. libiniparser's own syntax cannot carry
 * all that perf accepts: escapes, quotes inside a value, subsections, or a 1,022-byte value.
 */
#pragma once

#include "base/error.h"

struct config_entry {
	char *name; /* section.key, in lower case */
	char *value;
	size_t line;
	size_t start, end; /* the bytes of "key = value", without any comment */
};
typedef VEC(struct config_entry) config_entry_vec;

/* Appends the entries of `text`. An error starts with the line number. */
MUST_USE struct error *dialect_parse(const char *text, size_t size, config_entry_vec *entries);
void config_entries_cleanup(config_entry_vec *entries);
