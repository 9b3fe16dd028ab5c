/* The results of `tprof stat`, in each format but LNT's. */
#pragma once
#include "base/buf.h"
#include "stat/results.h"

void write_counts_table(const struct results *results, byte_buf *out);
void write_counts_json(const struct results *results, byte_buf *out);
void write_counts_csv(const struct results *results, byte_buf *out);
/* The layout of `perf stat -x`. */
void write_counts_separated(const struct results *results, const char *separator, byte_buf *out);
/* One interval of -I. Without a `separator` it is for people. */
void write_counts_interval(const struct series *series, uint64_t elapsed_ns, const char *separator,
			   byte_buf *out);
