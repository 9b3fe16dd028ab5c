/* Google's pprof format: a gzipped protocol buffer. The numbers are those of profile.proto. */
#include <libdeflate.h>

#include "base/text.h"
#include "output/view.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_COMMENT = 13
};
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4, LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, VALUE_TYPE = 1, VALUE_UNIT };

struct encoder {
	const struct profile *profile;
	byte_buf whole, message, part;
	struct pool strings;
	struct idmap labels_by_context;
	struct pool labels;
};

static void add_varint(byte_buf *out, uint64_t value)
{
	vec_reserve(out, 10);
	for (; value >= 0x80; value >>= 7)
		out->at[out->len++] = (char)(value | 0x80);
	out->at[out->len++] = (char)value;
}

static void add_number(byte_buf *out, unsigned field, uint64_t value)
{
	add_varint(out, field << 3);
	add_varint(out, value);
}

/* Moves all of `inner` into the field. */
static void add_nested(byte_buf *out, unsigned field, byte_buf *inner)
{
	add_varint(out, field << 3 | 2);
	add_varint(out, inner->len);
	buf_add(out, inner->at, inner->len);
	inner->len = 0;
}

static void add_string(struct encoder *encoder, byte_buf *out, unsigned field, const char *text)
{
	add_number(out, field, pool_add_str(&encoder->strings, text));
}

static void add_sample_type(struct encoder *encoder, const char *type, const char *unit)
{
	add_string(encoder, &encoder->message, VALUE_TYPE, type);
	add_string(encoder, &encoder->message, VALUE_UNIT, unit);
	add_nested(&encoder->whole, PROFILE_SAMPLE_TYPE, &encoder->message);
}

static const struct interned *labels_of(struct encoder *encoder, const struct entry *entry)
{
	uint32_t *known = idmap_entry(&encoder->labels_by_context, entry->context, 0);
	if (*known == NO_ID) {
		const struct context *context = entry_context(encoder->profile, entry);
		AUTO(vec) byte_buf labels = { 0 };
		add_string(encoder, &encoder->part, LABEL_KEY, "comm");
		add_string(encoder, &encoder->part, LABEL_TEXT,
			   profile_string(encoder->profile, context->comm));
		add_nested(&labels, SAMPLE_LABEL, &encoder->part);
		for (int is_tid = 0; is_tid < 2; is_tid++) {
			add_string(encoder, &encoder->part, LABEL_KEY, is_tid ? "tid" : "pid");
			add_number(&encoder->part, LABEL_NUMBER,
				   (uint64_t)(is_tid ? context->tid : context->pid));
			add_nested(&labels, SAMPLE_LABEL, &encoder->part);
		}
		*known = pool_add(&encoder->labels, labels.at, labels.len);
	}
	return &encoder->labels.items.at[*known];
}

static void add_sample(struct encoder *encoder, const struct entry *entry)
{
	const struct stack stack = entry_stack(encoder->profile, entry);
	const bool by_samples = encoder->profile->weight == WEIGHT_SAMPLES;
	for (uint32_t level = 0; level < stack.depth; level++)
		add_varint(&encoder->part, stack_function(&stack, level) + 1);
	add_nested(&encoder->message, SAMPLE_LOCATIONS, &encoder->part);
	add_varint(&encoder->part, entry->samples);
	if (!by_samples)
		add_varint(&encoder->part, entry->period);
	add_nested(&encoder->message, SAMPLE_VALUES, &encoder->part);
	const struct interned *labels = labels_of(encoder, entry);
	buf_add(&encoder->message, labels->bytes, labels->size);
	add_nested(&encoder->whole, PROFILE_SAMPLE, &encoder->message);
}

static void add_functions(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	AUTO(idmap) struct idmap mapped = { 0 };
	byte_buf *message = &encoder->message;
	for (uint32_t id = 0; id < profile->functions.len; id++) {
		const uint32_t dso = profile->functions.at[id].dso;
		if (idmap_add(&mapped, dso, 0)) {
			add_number(message, MAPPING_ID, dso + 1);
			add_string(encoder, message, MAPPING_FILE, function_dso(profile, id));
			add_number(message, MAPPING_HAS_FUNCTIONS, true);
			add_nested(&encoder->whole, PROFILE_MAPPING, message);
		}
		add_number(message, FUNCTION_ID, id + 1);
		add_string(encoder, message, FUNCTION_NAME, function_name(profile, id));
		add_nested(&encoder->whole, PROFILE_FUNCTION, message);
		add_number(message, LOCATION_ID, id + 1);
		add_number(message, LOCATION_MAPPING, dso + 1);
		add_number(&encoder->part, LINE_FUNCTION, id + 1);
		add_nested(message, LOCATION_LINE, &encoder->part);
		add_nested(&encoder->whole, PROFILE_LOCATION, message);
	}
}

static void add_gzipped(byte_buf *out, const byte_buf *plain)
{
	struct libdeflate_compressor *compressor = must_have(libdeflate_alloc_compressor(1));
	const size_t room = libdeflate_gzip_compress_bound(compressor, plain->len);
	vec_reserve(out, room);
	out->len += libdeflate_gzip_compress(compressor, plain->at, plain->len, out->at + out->len,
					     room);
	libdeflate_free_compressor(compressor);
}

void write_pprof(const struct view *view, struct sink *out)
{
	struct encoder encoder = { .profile = view->selection.profile };
	AUTO(heap) char *event_name = NULL;
	const struct profile_event event = view_event(view, &event_name);
	pool_add_str(&encoder.strings, "");
	/* Viewers show the last type. */
	add_sample_type(&encoder, "samples", "count");
	if (encoder.profile->weight == WEIGHT_PERIOD)
		add_sample_type(&encoder, event_name, event.counts_time ? "nanoseconds" : "count");
	vec_each(entry, &encoder.profile->entries)
		if (selection_has_entry(&view->selection, entry))
			add_sample(&encoder, entry);
	add_functions(&encoder);
	vec_each(note, &encoder.profile->notes)
		add_string(&encoder, &encoder.whole, PROFILE_COMMENT, note->message);
	for (uint32_t id = 0; id < encoder.strings.items.len; id++) {
		buf_text(&encoder.part, pool_str(&encoder.strings, id));
		add_nested(&encoder.whole, PROFILE_STRING, &encoder.part);
	}
	add_gzipped(&out->buf, &encoder.whole);
	vec_free(&encoder.whole);
	vec_free(&encoder.message);
	vec_free(&encoder.part);
	pool_cleanup(&encoder.strings);
	pool_cleanup(&encoder.labels);
	idmap_cleanup(&encoder.labels_by_context);
}
