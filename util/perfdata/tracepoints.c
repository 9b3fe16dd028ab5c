#include "perfdata/tracepoints.h"

#include <errno.h>
#include <event-parse.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perfdata/tracing_data.h"

struct parsed_format {
	bool tried;
	struct tep_event *format;
	trace_field_vec fields;
};

/* libtraceevent trusts the 16-bit offsets and lengths in a sample, so it reads a padded copy. */
#define PADDED_SIZE (192 * KIB)

struct tracepoints {
	const struct recording *recording;
	struct tep_handle *parser;
	VEC(struct parsed_format) by_event;
	struct trace_seq text;
	uint8_t *padded;
	struct kernel_namer *namer;
	byte_buf function_name;
};

struct tracepoints *tracepoints_create(const struct recording *recording)
{
	struct tracepoints *tracepoints = NEW(struct tracepoints);
	tracepoints->recording = recording;
	return tracepoints;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	vec_each(parsed, &tracepoints->by_event)
		vec_free(&parsed->fields);
	vec_free(&tracepoints->by_event);
	if (tracepoints->parser) {
		trace_seq_destroy(&tracepoints->text);
		tep_free(tracepoints->parser);
	}
	vec_free(&tracepoints->function_name);
	free(tracepoints->padded);
	free(tracepoints);
}

void tracepoints_use_namer(struct tracepoints *tracepoints, struct kernel_namer *namer)
{
	tracepoints->namer = namer;
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	struct tracepoints *tracepoints = context;
	uint64_t start = 0;
	const char *name = tracepoints->namer ? tracepoints->namer->name_at(tracepoints->namer,
									    *address, &start)
					      : NULL;
	*module = NULL;
	if (!name)
		return NULL;
	*address = start;
	tracepoints->function_name.len = 0;
	buf_str(&tracepoints->function_name, name);
	return buf_cstr(&tracepoints->function_name);
}

static void start_parser(struct tracepoints *tracepoints, const struct tracing_data *data)
{
	struct tep_handle *parser = tracepoints->parser = must_have(tep_alloc());
	AUTO(heap)
	char *strings = cursor_copy_text(data->printk_formats.at ? data->printk_formats
								 : cursor_over(NULL, 0, false));
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_file_bigendian(parser, data->is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(parser, tep_is_bigendian());
	tep_set_long_size(parser, data->long_size == 4 ? 4 : 8);
	tep_set_function_resolver(parser, resolve_function, tracepoints);
	tep_parse_printk_formats(parser, strings);
	trace_seq_init(&tracepoints->text);
	tracepoints->padded = must_calloc(PADDED_SIZE, 1);
}

static enum field_kind kind_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_STRING)
		return FIELD_TEXT;
	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || field->size > 8 ||
	    __builtin_popcount((unsigned)field->size) != 1)
		return FIELD_BYTES;
	return field->flags & TEP_FIELD_IS_SIGNED ? FIELD_SIGNED : FIELD_UNSIGNED;
}

static bool fields_fit(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if (field->offset < 0 || field->size < 0 || field->offset > LARGEST_RECORD ||
		    field->size > LARGEST_RECORD)
			return false;
	return true;
}

static void parse_format(struct tracepoints *tracepoints, const struct event *event,
			 struct parsed_format *parsed)
{
	AUTO(tracing_data) struct tracing_data data;
	tracing_data_decode(&tracepoints->recording->tracing_data, &data);
	vec_each(format, &data.formats) {
		uint64_t id = 0;
		AUTO(heap) char *name = tracepoint_format_name(format, &id);
		if (!name || id != event->attr.config)
			continue;
		if (!tracepoints->parser)
			start_parser(tracepoints, &data);
		tep_parse_format(tracepoints->parser, &parsed->format,
				 (const char *)format->text.at, cursor_left(&format->text),
				 format->system);
		break;
	}
	if (parsed->format && !(fields_fit(parsed->format->format.common_fields) &&
				fields_fit(parsed->format->format.fields)))
		parsed->format = NULL;
	for (const struct tep_format_field *field = parsed->format ? parsed->format->format.fields
								   : NULL;
	     field; field = field->next)
		vec_push(&parsed->fields,
			 { field->name, kind_of(field), (uint32_t)field->offset,
			   (uint32_t)field->size, field->flags & TEP_FIELD_IS_DYNAMIC,
			   field->flags & TEP_FIELD_IS_RELATIVE });
}

static void print_record(struct tracepoints *tracepoints, const struct tep_event *format,
			 struct tep_record *record, byte_buf *out)
{
	/* The first field picks the format, and it must be the one that was checked. */
	if (tep_data_type(tracepoints->parser, record) != format->id)
		return;
	trace_seq_reset(&tracepoints->text);
	tep_print_event(tracepoints->parser, &tracepoints->text, record, "%s", TEP_PRINT_INFO);
	buf_add(out, tracepoints->text.buffer,
		strnlen(tracepoints->text.buffer, tracepoints->text.len));
}

/* libtraceevent crashes or spins on some damaged formats, so a child tries each one first. */
static bool survives_format(struct tracepoints *tracepoints, const struct event *event,
			    struct parsed_format *parsed)
{
	int status = 0;
	const pid_t child = fork();
	if (child != 0)
		return child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child ||
		       status == 0;
	prctl(PR_SET_DUMPABLE, 0);
	close(STDERR_FILENO);
	alarm(5);
	tracepoints->namer = NULL;
	parse_format(tracepoints, event, parsed);
	if (parsed->format) {
		const uint16_t id = (uint16_t)parsed->format->id;
		memset(tracepoints->padded, 1, KIB);
		memcpy(tracepoints->padded, &id, sizeof(id));
		print_record(tracepoints, parsed->format,
			     &(struct tep_record){ .data = tracepoints->padded, .size = KIB },
			     &tracepoints->function_name);
	}
	_exit(0);
}

static const struct parsed_format *format_of(struct tracepoints *tracepoints,
					     const struct event *event)
{
	vec_cover(&tracepoints->by_event, tracepoints->recording->events.len);
	struct parsed_format *parsed = &tracepoints->by_event.at[event->index];
	if (!parsed->tried && event->attr.type == PERF_TYPE_TRACEPOINT &&
	    tracepoints->recording->tracing_data.len &&
	    (tracepoints->recording->is_live || survives_format(tracepoints, event, parsed)))
		parse_format(tracepoints, event, parsed);
	parsed->tried = true;
	return parsed;
}

void tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample, byte_buf *out)
{
	const struct tep_event *format = format_of(tracepoints, sample->event)->format;
	const size_t size = cursor_left(&sample->raw);
	if (!format || size < 8)
		return;
	struct tep_record record = { .data = tracepoints->padded,
				     .size = (int)size,
				     .cpu = sample->origin.cpu };
	memcpy(tracepoints->padded, sample->raw.at, size);
	print_record(tracepoints, format, &record, out);
	memset(tracepoints->padded, 0, size);
}

const trace_field_vec *tracepoints_fields(struct tracepoints *tracepoints,
					  const struct event *event)
{
	return &format_of(tracepoints, event)->fields;
}

const struct trace_field *tracepoints_field(struct tracepoints *tracepoints,
					    const struct event *event, const char *name)
{
	const trace_field_vec *fields = tracepoints_fields(tracepoints, event);
	vec_each(field, fields)
		if (streq(field->name, name))
			return field;
	return NULL;
}
