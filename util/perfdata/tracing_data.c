#include "perfdata/tracing_data.h"

#include <unistd.h>

static const char signature[10] = "\027\010Dtracing";
static const bool host_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

static struct cursor read_file(struct cursor *in)
{
	return cursor_split(in, cursor_u64(in));
}

static void read_formats(struct cursor *in, const char *system, struct tracing_data *data)
{
	for (uint32_t count = cursor_u32(in); count; count--) {
		const struct cursor text = read_file(in);
		if (in->overrun)
			return;
		vec_push(&data->formats, { system, text });
	}
}

void tracing_data_decode(const byte_buf *bytes, struct tracing_data *data)
{
	struct cursor in = cursor_over(bytes->at, bytes->len, false);
	const uint8_t *start = cursor_take(&in, sizeof(signature));
	*data = (struct tracing_data){ 0 };
	if (!start || memcmp(start, signature, sizeof(signature)) != 0)
		return;
	cursor_string(&in); /* the version */
	data->is_big_endian = cursor_u8(&in);
	in.swap = data->is_big_endian != host_is_big_endian;
	data->long_size = cursor_u8(&in);
	cursor_u32(&in); /* the size of a page */
	cursor_string(&in);
	data->header_page = read_file(&in);
	cursor_string(&in);
	data->header_event = read_file(&in);
	read_formats(&in, "ftrace", data);
	for (uint32_t systems = cursor_u32(&in); systems && !in.overrun; systems--)
		read_formats(&in, cursor_string(&in), data);
	cursor_take(&in, cursor_u32(&in)); /* kallsyms */
	data->printk_formats = cursor_split(&in, cursor_u32(&in));
}

static void add_name(byte_buf *out, const char *name)
{
	buf_add(out, name, strlen(name) + 1);
}

static void add_file(byte_buf *out, const struct cursor *text)
{
	buf_u64(out, cursor_left(text));
	buf_add(out, text->at, cursor_left(text));
}

void tracing_data_encode(const struct tracing_data *data, byte_buf *out)
{
	buf_add(out, signature, sizeof(signature));
	add_name(out, "0.6");
	buf_char(out, host_is_big_endian);
	buf_char(out, sizeof(long));
	buf_u32(out, (uint32_t)getpagesize());
	add_name(out, "header_page");
	add_file(out, &data->header_page);
	add_name(out, "header_event");
	add_file(out, &data->header_event);
	buf_u32(out, 0); /* ftrace's own formats */
	buf_u32(out, (uint32_t)data->formats.len);
	vec_each(format, &data->formats) {
		add_name(out, format->system);
		buf_u32(out, 1);
		add_file(out, &format->text);
	}
	buf_u32(out, 0); /* kallsyms */
	buf_u32(out, (uint32_t)cursor_left(&data->printk_formats));
	buf_add(out, data->printk_formats.at, cursor_left(&data->printk_formats));
	buf_u64(out, 0); /* saved command names */
}

void tracing_data_cleanup(struct tracing_data *data)
{
	vec_free(&data->formats);
}

char *tracepoint_format_name(const struct tracepoint_format *format, uint64_t *id)
{
	AUTO(heap)
	char *start = cursor_copy_text(
		cursor_slice(format->text, 0, MIN(cursor_left(&format->text), 256)));
	char name[128], number[21];
	if (sscanf(start, "name: %127s ID: %20[0-9]", name, number) != 2)
		return NULL;
	*id = strtoull(number, NULL, 10);
	return must_asprintf("%s:%s", format->system, name);
}

void tracing_data_name_events(struct recording *recording)
{
	AUTO(tracing_data) struct tracing_data data;
	tracing_data_decode(&recording->tracing_data, &data);
	vec_each(format, &data.formats) {
		uint64_t id = 0;
		AUTO(heap) char *name = tracepoint_format_name(format, &id);
		if (name)
			recording_name_tracepoint(recording, id, name);
	}
}
