/* Values as people type them, in flags and in config. Each error says what was expected. */
#pragma once

#include "base/error.h"

/* true, yes, on, false, no, off in any case, or an integer. Empty is false. */
MUST_USE struct error *parse_bool(const char *text, bool *value);
/* An integer with a C prefix and an optional k, m or g, each a power of 1024. */
MUST_USE struct error *parse_integer(const char *text, int64_t least, int64_t most, int64_t *value);
/* A number that is not negative, with an optional % sign. */
MUST_USE struct error *parse_percent(const char *text, double *value);
MUST_USE struct error *parse_number(const char *text, double *value);
/* Seconds, or a number with ns, us, ms, s, m or h. */
MUST_USE struct error *parse_duration(const char *text, uint64_t *ns);
/* The place of `text` in `choices`, which ends in NULL. Letter case is ignored. */
MUST_USE struct error *parse_choice(const char *text, const char *const *choices, int *index);
/* Adds a list such as 0,2-5 to `numbers`, which ends up sorted. */
MUST_USE struct error *parse_ranges(const char *text, int_vec *numbers);
