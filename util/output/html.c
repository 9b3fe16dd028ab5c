/* The data of the profile page: one tree of stacks, and weights by stack, thread and slice of time.
 */
#include "output/page.h"
#include "output/view.h"
#include "profile/flame.h"
#include "profile/threads.h"

enum { SLICES = 240 };

struct cells {
	u64_vec node, thread, slice, weight;
	struct idmap by_key;
};

static void add_cell(struct cells *cells, uint32_t node, uint32_t thread, uint64_t slice,
		     uint64_t weight)
{
	const uint32_t index =
		idmap_intern(&cells->by_key, pair_of(node, thread), slice, cells->node.len);
	if (index == cells->node.len) {
		vec_push(&cells->node, node);
		vec_push(&cells->thread, thread);
		vec_push(&cells->slice, slice);
		vec_push(&cells->weight, 0);
	}
	cells->weight.at[index] += weight;
}

static void write_cells(struct cells *cells, struct json *json)
{
	u64_vec *const columns[] = { &cells->node, &cells->thread, &cells->slice, &cells->weight };
	static const char *const keys[] = { "node", "thread", "slice", "weight" };
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_numbers(json, keys[i], columns[i]);
		vec_free(columns[i]);
	}
	idmap_cleanup(&cells->by_key);
}

static void write_event(struct flame *flame, const struct selection *selection, uint64_t span_ns,
			struct json *json)
{
	const struct profile *profile = selection->profile;
	AUTO(threads) struct threads threads = { 0 };
	AUTO(vec) u32_vec ends = { 0 };
	AUTO(heap) char *name = NULL;
	struct cells cells = { 0 };
	const struct profile_event event = selection_event(selection, &name);
	flame_add(flame, selection, &ends);
	threads_build(&threads, selection);
	json_open_row(json);
	json_string(json, "name", name);
	json_unsigned(json, "samples", event.all_samples);
	json_bool(json, "isTime", event.counts_time && profile->weight == WEIGHT_PERIOD);
	json_open(json, "threads", '[');
	vec_each(thread, &threads.all) {
		json_open(json, NULL, '{');
		json_string(json, "name", thread->comm);
		json_signed(json, "tid", thread->tid);
		json_unsigned(json, "weight", thread->weight);
		json_close(json, '}');
	}
	json_close(json, ']');
	vec_each(moment, &profile->timeline)
		if (ends.at[moment->entry] != NO_ID)
			add_cell(&cells, ends.at[moment->entry], threads.by_entry.at[moment->entry],
				 moment->time / (span_ns / SLICES + 1),
				 weigh(profile, 1, moment->period));
	for (size_t i = 0; !profile->timeline.len && i < ends.len; i++)
		if (ends.at[i] != NO_ID)
			add_cell(&cells, ends.at[i], 0, 0,
				 entry_weight(profile, &profile->entries.at[i]));
	write_cells(&cells, json);
	json_close(json, '}');
}

static void write_flame(const struct flame *flame, struct json *json)
{
	AUTO(vec) u64_vec column = { 0 };
	AUTO(pool) struct pool binaries = { 0 };
	vec_each(node, &flame->nodes)
		vec_push(&column, node->parent + 1);
	json_numbers(json, "parents", &column);
	column.len = 0;
	vec_each(node, &flame->nodes)
		vec_push(&column, node->frame);
	json_numbers(json, "frames", &column);
	column.len = 0;
	json_open(json, "names", '[');
	vec_each(frame, &flame->frames) {
		json_string(json, NULL, frame->name);
		vec_push(&column, frame->dso ? pool_add_str(&binaries, frame->dso) + 1 : 0);
	}
	json_close(json, ']');
	json_numbers(json, "homes", &column);
	json_open(json, "binaries", '[');
	json_string(json, NULL, "");
	for (uint32_t id = 0; id < binaries.items.len; id++)
		json_string(json, NULL, pool_str(&binaries, id));
	json_close(json, ']');
}

void write_html(const struct view *view, struct sink *out)
{
	const struct profile *profile = view->selection.profile;
	struct json json = page_start(PAGE_PROFILE, &out->buf);
	AUTO(flame) struct flame flame = { 0 };
	uint64_t span_ns = 0;
	vec_each(moment, &profile->timeline)
		span_ns = MAX(span_ns, moment->time);
	json_unsigned(&json, "span", span_ns);
	json_unsigned(&json, "slices", SLICES);
	json_open(&json, "events", '[');
	if (view->selection.event != NO_ID)
		write_event(&flame, &view->selection, span_ns, &json);
	for (struct selection selection = view_before_events(view, true);
	     view_next_event(view, &selection);) {
		sink_step(out);
		if (!selection_has_event(&view->selection, selection.event))
			write_event(&flame, &selection, span_ns, &json);
	}
	json_close(&json, ']');
	write_flame(&flame, &json);
	page_finish(PAGE_PROFILE, &json, &profile->notes);
}

void write_html_difference(const struct selection *old, const struct selection *new,
			   const note_vec *notes, byte_buf *out)
{
	struct json json = page_start(PAGE_PROFILE, out);
	AUTO(flame) struct flame flame = { 0 };
	json_bool(&json, "isDifference", true);
	json_unsigned(&json, "slices", 1);
	json_open(&json, "events", '[');
	write_event(&flame, new, 0, &json);
	write_event(&flame, old, 0, &json);
	json_close(&json, ']');
	write_flame(&flame, &json);
	page_finish(PAGE_PROFILE, &json, notes);
}
