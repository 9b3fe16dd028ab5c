/* Reports for LNT, LLVM's performance tracker, and their submission. */
#pragma once
#include "base/buf.h"
#include "stat/results.h"

struct lnt_options {
	const char *machine, *url;
	str_vec tests;	    /* a name for each command */
	str_vec run_fields; /* KEY=VALUE */
	str_vec metrics;    /* METRIC=NAME; none means those of the link suite */
	int merge, select_machine;
};
/* Both end with NULL. */
extern const char *const lnt_merge_names[], *const lnt_select_names[];

/* Finds what would spoil the report, before any run is spent on it. */
MUST_USE struct error *lnt_check(const struct lnt_options *options, const struct results *results,
				 const char *earlier_report);
/* With the path of an `earlier_report`, the tests are added to that one's run. */
MUST_USE struct error *lnt_write(const struct lnt_options *options, const struct results *results,
				 const char *earlier_report, byte_buf *out);
/* Free `result_url`. */
MUST_USE struct error *lnt_submit(const struct lnt_options *options, const char *report,
				  char **result_url);
