/* The web page of `health`: what each thread did over time, and the stalls. */
#pragma once
#include "output/health.h"

enum { LANE_SLOTS = 400, MOST_LANES = 1000 };

struct lane {
	int32_t tid;
	struct comm comm;
	float ns_in[LANE_SLOTS][THREAD_STATE_COUNT];
};

struct health_page {
	struct slice_listener listener;
	struct slice_listener *next; /* also hears each slice; may be NULL */
	uint64_t slot_ns;
	VEC(struct lane) lanes;
	struct idmap lane_by_tid;
};

void health_page_start(struct health_page *page, struct slice_listener *next);
void health_page_write(const struct health_page *page, const struct assessment *assessment,
		       unsigned attempts, byte_buf *out);
void health_page_cleanup(struct health_page *page);
