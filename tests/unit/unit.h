/* What every unit test needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "base/error.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}
#define CASE cmocka_unit_test

static inline void assert_ok(struct error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

/* `words` must be in the message or the hint. */
static inline void assert_fails(struct error *error, const char *words)
{
	AUTO(heap)
	char *said = error ? must_asprintf("%s; %s", error->message, error->hint ? error->hint : "")
			   : must_strdup("no error");
	error_free(error);
	if (!strstr(said, words))
		fail_msg("expected '%s' in: %s", words, said);
}

/* Seeded, so that a failure repeats. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return (*seed >> 24) % bound;
}
