/* The verdict of `health`, for people and for programs. */
#pragma once

#include "base/file.h"
#include "health/assessment.h"
#include "output/json.h"

/* One screen. */
void write_health_text(const struct assessment *assessment, byte_buf *out);
/* `attempts` counts the runs that it took. */
void write_health_json(const struct assessment *assessment, unsigned attempts, byte_buf *out);
/* The causes that cost anything, worst first. Returns how many. */
size_t rank_causes(const struct judge *judge, enum cause ranked[CAUSE_COUNT]);

/* Chrome's trace format, which Perfetto opens. Slices are written as they happen. */
struct chrome_trace {
	struct slice_listener listener;
	struct sink *out;
	struct json json;

	struct idmap named;
};

void chrome_trace_start(struct chrome_trace *trace, struct sink *out);
void chrome_trace_finish(struct chrome_trace *trace, const struct assessment *assessment);
void chrome_trace_cleanup(struct chrome_trace *trace);
