/* A static flame graph. It has no script, so it shows wherever images do. */
#include "base/text.h"
#include "output/view.h"
#include "profile/flame.h"

enum { WIDTH = 1200, MARGIN = 10, HEADING = 34, ROW = 17, LETTER = 7 };
#define NARROWEST 0.3

struct box {
	const struct flame_frame *frame;
	uint32_t node, parent;
};

DEFINE_ORDER(callers_first, struct box)
{
	return a->parent != b->parent ? ORDER(a->parent + 1, b->parent + 1)
				      : strcmp(a->frame->name, b->frame->name);
}

/* Cuts the text to `most` characters. */
static void add_markup_text(byte_buf *out, const char *text, size_t most)
{
	AUTO(vec) byte_buf inert = { 0 };
	buf_text(&inert, text);
	const char *at = buf_cstr(&inert);
	const bool is_cut = text_width(at) > most;
	for (size_t used = 0; *at && (!is_cut || used + 2 < most); used++) {
		uint32_t code;
		const size_t size = utf8_decode(at, &code);
		if (code == '<' || code == '>' || code == '&' || code == 0xfffe || code == 0xffff)
			buf_printf(out, "&#%u;", MIN(code, 0xfffdU));
		else
			buf_add(out, at, size);
		at += size;
	}
	buf_str(out, is_cut ? ".." : "");
}

static void add_colour(byte_buf *out, const struct flame_frame *frame)
{
	unsigned shade = 0;
	for (const char *c = frame->name; *c; c++)
		shade = (shade * 31 + (unsigned char)*c) % 61;
	if (!frame->dso || *frame->name == '[')
		buf_str(out, "#d4d4d8");
	else if (after_prefix(frame->dso, "[kernel"))
		buf_printf(out, "#%02x%02xee", 130 + shade / 2, 175 + shade / 2);
	else
		buf_printf(out, "#fa%02x%02x", 150 + shade, 90 + shade / 3);
}

struct place {
	uint64_t weight;
	double next_x; /* where its next child goes */
	uint32_t depth;
};

static void add_box(byte_buf *out, const struct box *box, double x, uint32_t y, double width)
{
	buf_str(out, "<g><title>");
	add_markup_text(out, box->frame->name, SIZE_MAX);
	buf_printf(out,
		   " (%.2f%%)</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" "
		   "rx=\"2\" fill=\"",
		   100 * width / (WIDTH - 2 * MARGIN), x, y, width > 2 ? width - 0.6 : width,
		   ROW - 1);
	add_colour(out, box->frame);
	buf_str(out, "\"/>");
	if (width > 5 * LETTER) {
		buf_printf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + 12);
		add_markup_text(out, box->frame->name, (size_t)((width - 5) / LETTER));
		buf_str(out, "</text>");
	}
	buf_str(out, "</g>\n");
}

static void add_heading(const struct view *view, uint32_t height, byte_buf *out)
{
	AUTO(heap) char *event_name = NULL;
	const struct profile_event event = view_event(view, &event_name);
	buf_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 "
		"0 %d %u\" font-family=\"monospace\" font-size=\"11.5\" fill=\"#1c1917\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fafaf9\"/><text x=\"%d\" y=\"22\" "
		"font-size=\"14\">",
		WIDTH, height, WIDTH, height, MARGIN);
	add_markup_text(out, event_name, SIZE_MAX);
	buf_printf(out, ": %s samples</text>\n", human_count(event.all_samples).text);
}

void write_svg(const struct view *view, struct sink *out)
{
	const struct profile *profile = view->selection.profile;
	AUTO(flame) struct flame flame = { 0 };
	AUTO(vec) u32_vec ends = { 0 };
	AUTO(vec) VEC(struct place) places = { 0 }; /* the whole, and then each node */
	AUTO(vec) VEC(struct box) boxes = { 0 };
	uint32_t deepest = 0;
	flame_add(&flame, &view->selection, &ends);
	vec_cover(&places, flame.nodes.len);
	for (size_t i = 0; i < ends.len; i++)
		if (ends.at[i] != NO_ID)
			places.at[ends.at[i] + 1].weight +=
				entry_weight(profile, &profile->entries.at[i]);
	for (size_t node = flame.nodes.len; node--;)
		places.at[flame.nodes.at[node].parent + 1].weight += places.at[node + 1].weight;
	const double scale = (WIDTH - 2 * MARGIN) / (double)MAX(places.at[0].weight, (uint64_t)1);
	for (uint32_t node = 0; node < flame.nodes.len; node++) {
		if ((double)places.at[node + 1].weight * scale < NARROWEST)
			continue;
		vec_push(&boxes, { &flame.frames.at[flame.nodes.at[node].frame], node,
				   flame.nodes.at[node].parent });
		places.at[node + 1].depth = places.at[flame.nodes.at[node].parent + 1].depth + 1;
		deepest = MAX(deepest, places.at[node + 1].depth);
	}
	vec_sort(&boxes, callers_first);
	add_heading(view, HEADING + deepest * ROW + MARGIN, &out->buf);
	places.at[0].next_x = MARGIN;
	vec_each(box, &boxes) {
		struct place *own = &places.at[box->node + 1],
			     *parent = &places.at[box->parent + 1];
		own->next_x = parent->next_x;
		parent->next_x += (double)own->weight * scale;
		add_box(&out->buf, box, own->next_x, HEADING + (deepest - own->depth) * ROW,
			(double)own->weight * scale);
		sink_step(out);
	}
	buf_str(&out->buf, "</svg>\n");
}
