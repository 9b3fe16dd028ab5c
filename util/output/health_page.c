#include "output/health_page.h"

#include <math.h>

#include "output/page.h"

static void widen_slots(struct health_page *page)
{
	page->slot_ns *= 2;
	vec_each(lane, &page->lanes)
		for (size_t slot = 0; slot < LANE_SLOTS; slot++)
			for (size_t state = 0; state < THREAD_STATE_COUNT; state++)
				lane->ns_in[slot][state] =
					2 * slot < LANE_SLOTS
						? lane->ns_in[2 * slot][state] +
							  lane->ns_in[2 * slot + 1][state]
						: 0;
}

static void on_slice(struct slice_listener *listener, const struct sched_thread *thread,
		     uint64_t origin, uint64_t end)
{
	struct health_page *page = container_of(listener, struct health_page, listener);
	const uint32_t index =
		idmap_intern(&page->lane_by_tid, (uint32_t)thread->tid, 0, page->lanes.len);
	if (page->next)
		page->next->slice(page->next, thread, origin, end);
	if (index >= MOST_LANES || !origin || end <= origin)
		return;
	vec_cover(&page->lanes, index);
	struct lane *lane = &page->lanes.at[index];
	lane->tid = thread->tid;
	lane->comm = thread->comm;
	while ((end - origin) / page->slot_ns >= LANE_SLOTS)
		widen_slots(page);
	for (uint64_t at = MAX(thread->since, origin) - origin, next; at < end - origin;
	     at = next) {
		next = MIN((at / page->slot_ns + 1) * page->slot_ns, end - origin);
		lane->ns_in[at / page->slot_ns][thread->state] += (float)(next - at);
	}
}

void health_page_start(struct health_page *page, struct slice_listener *next)
{
	*page = (struct health_page){ .listener = { on_slice }, .next = next, .slot_ns = 50000 };
}

void health_page_write(const struct health_page *page, const struct assessment *assessment,
		       unsigned attempts, byte_buf *out)
{
	struct json json = page_start(PAGE_HEALTH, out);
	json_key(&json, "findings");
	write_health_json(assessment, attempts, out);
	json_real(&json, "slotSeconds", (double)page->slot_ns / 1e9);
	json_unsigned(&json, "lanesLeftOut",
		      page->lane_by_tid.count - MIN(page->lane_by_tid.count, page->lanes.len));
	json_open(&json, "lanes", '[');
	vec_each(lane, &page->lanes) {
		json_open_row(&json);
		json_signed(&json, "tid", lane->tid);
		json_string(&json, "name", lane->comm.text);
		for (enum thread_state state = THREAD_RUNNING; state < THREAD_STATE_COUNT;
		     state++) {
			json_open(&json, thread_state_names[state], '[');
			for (size_t slot = 0; slot < LANE_SLOTS; slot++)
				json_signed(&json, NULL,
					    lroundf(100 * lane->ns_in[slot][state] /
						    (float)page->slot_ns));
			json_close(&json, ']');
		}
		json_close(&json, '}');
	}
	json_close(&json, ']');
	page_finish(PAGE_HEALTH, &json, &assessment->notes);
}

void health_page_cleanup(struct health_page *page)
{
	vec_free(&page->lanes);
	idmap_cleanup(&page->lane_by_tid);
}
