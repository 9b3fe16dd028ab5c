/* perfconfig's syntax. */
#include "config/config.h"
#include "tests/unit/unit.h"

TEST(what_perf_accepts_reads_the_same)
{
	static const struct {
		const char *text, *key, *value;
	} cases[] = {
		{ "[a]\nk = one\n[A]\nK = two", "a.k", "two" },
		{ "[a] ; note\nk=v # note\n", "a.k", "v" },
		{ "[a] k = v\n", "a.k", "v" },
		{ "[a \"b\\\"c\"]\nk = v\n", "a.b\"c.k", "v" },
		{ "[a]\nk = x\" ; # \"y\n", "a.k", "x ; # y" },
		{ "[a]\nk =   x \t y  \n", "a.k", "x y" },
		{ "[a]\nk = 'x' y\n", "a.k", "'x' y" },
		{ "[a]\nk = \\n\\t\\b\\\\\\\"\n", "a.k", "\n\t\b\\\"" },
		{ "[a]\r\nk = x\\\r\ny\r\n", "a.k", "xy" },
		{ "[a]\n# note \\\nk = v\n", "a.k", "v" },
		{ "\xef\xbb\xbf[a]\nk =\n", "a.k", "" },
		{ "[record]\ncall-graph = fp\n", "call-graph.record-mode", "fp" },
	};
	array_each(each, cases) {
		AUTO(config) struct config *config = config_create();
		const char *value = NULL;
		assert_ok(config_load_text(config, "file", each->text, strlen(each->text)));
		assert_ok(config_get(config, each->key, &value));
		assert_non_null(value);
		assert_string_equal(value, each->value);
	}
}

TEST(mistakes_name_their_line)
{
	static const char *const cases[][2] = {
		{ "k = v\n", "file: line 1: a key comes before" },
		{ "[a]\n\nk = \"v\n", "line 3: a quote" },
		{ "[a]\nk = \\q\n", "line 2: unknown escape" },
		{ "[a\n", "line 1: a section heading" },
		{ "[a]\n9 = v\n", "line 2: expected" },
	};
	array_each(each, cases) {
		AUTO(config) struct config *config = config_create();
		assert_fails(config_load_text(config, "file", (*each)[0], strlen((*each)[0])),
			     (*each)[1]);
	}
}

RUN_TESTS(CASE(what_perf_accepts_reads_the_same), CASE(mistakes_name_their_line))
