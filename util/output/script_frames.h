/* The frames that `script` prints, as text or as JSON. */
#pragma once

#include "output/script.h"
#include "profile/labels.h"

/* What is printed for a location is built once, and then only copied. */
struct frame_text {
	const char *text; /* NULL until it is first needed */
	uint32_t size;
	uint32_t real_start; /* where the real function follows the inlined ones */
	bool passes_filter;
};

/* The frames that are printed with one choice of fields. */
struct frame_style {
	unsigned fields;
	bool has_inlines;
	VEC(struct frame_text) frames;
};

/* Starts zeroed, but for the first two. */
struct frame_speller {
	struct session *session;
	bool is_json;
	struct labels labels;
	struct pool names;
	struct arena texts;
	source_frame_vec sources;
};

void describe_frame(struct frame_speller *speller, const struct frame_style *style, uint32_t id,
		    struct frame_text *frame);
void frame_speller_cleanup(struct frame_speller *speller);

static inline const struct frame_text *frame_of(struct frame_speller *speller,
						struct frame_style *style, uint32_t location)
{
	vec_cover(&style->frames, location);
	struct frame_text *frame = &style->frames.at[location];
	if (!frame->text)
		describe_frame(speller, style, location, frame);
	return frame;
}
