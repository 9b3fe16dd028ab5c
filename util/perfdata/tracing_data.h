/* The container in which a recording keeps the kernel's descriptions of its tracepoints. */
#pragma once

#include "perfdata/recording.h"

struct tracepoint_format {
	const char *system;
	struct cursor text;
};

/* Borrows from the bytes that it was read from. */
struct tracing_data {
	bool is_big_endian;
	uint8_t long_size;
	struct cursor header_page, header_event, printk_formats;
	VEC(struct tracepoint_format) formats;
};

/* Keeps whatever came before any damage. */
void tracing_data_decode(const byte_buf *bytes, struct tracing_data *data);
/* Uses this machine's byte order and sizes. */
void tracing_data_encode(const struct tracing_data *data, byte_buf *out);
void tracing_data_cleanup(struct tracing_data *data);
/* The id of a format and its full name as a new string, or NULL. */
char *tracepoint_format_name(const struct tracepoint_format *format, uint64_t *id);
void tracing_data_name_events(struct recording *recording);
