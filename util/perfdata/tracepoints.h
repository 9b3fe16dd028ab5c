/* Tracepoint samples, decoded by libtraceevent from the formats that the recording carries. */
#pragma once

#include "perfdata/record.h"

struct tracepoints;

/* Borrows `recording`. A format is parsed when it is first needed. */
struct tracepoints *tracepoints_create(const struct recording *recording);
void tracepoints_destroy(struct tracepoints *tracepoints);
DEFINE_AUTO(tracepoints, struct tracepoints, tracepoints_destroy)

/* Lets formats that print a function's name do so. Embed it; `name_at` may return NULL. */
struct kernel_namer {
	const char *(*name_at)(struct kernel_namer *namer, uint64_t address, uint64_t *start);
};
void tracepoints_use_namer(struct tracepoints *tracepoints, struct kernel_namer *namer);

/* Appends the sample as the kernel would print it. Nothing when the recording lacks its format. */
void tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample, byte_buf *out);

enum field_kind { FIELD_UNSIGNED, FIELD_SIGNED, FIELD_TEXT, FIELD_BYTES };

struct trace_field {
	const char *name;
	enum field_kind kind;
	uint32_t offset, size;
	bool is_dynamic, is_relative;
};
typedef VEC(struct trace_field) trace_field_vec;

/* The event's own fields, without the common ones. Empty when its format is missing. */
const trace_field_vec *tracepoints_fields(struct tracepoints *tracepoints,
					  const struct event *event);
const struct trace_field *tracepoints_field(struct tracepoints *tracepoints,
					    const struct event *event, const char *name);

static inline struct cursor trace_field_bytes(const struct trace_field *field, struct cursor raw)
{
	struct cursor bytes = cursor_slice(raw, field->offset, field->size);
	if (!field->is_dynamic)
		return bytes;
	const uint32_t place = cursor_u32(&bytes);
	return cursor_slice(
		raw, (place & 0xffff) + (field->is_relative ? field->offset + field->size : 0),
		place >> 16);
}

/* Signed fields are extended to 64 bits. */
static inline uint64_t trace_field_number(const struct trace_field *field, struct cursor raw)
{
	const bool is_signed = field->kind == FIELD_SIGNED;
	cursor_take(&raw, field->offset);
	switch (field->size) {
	case 1:
		return is_signed ? (uint64_t)(int8_t)cursor_u8(&raw) : cursor_u8(&raw);
	case 2:
		return is_signed ? (uint64_t)(int16_t)cursor_u16(&raw) : cursor_u16(&raw);
	case 4:
		return is_signed ? (uint64_t)cursor_i32(&raw) : cursor_u32(&raw);
	default:
		return cursor_u64(&raw);
	}
}
