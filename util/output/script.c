#include "output/script.h"

#include "base/text.h"
#include "output/json.h"
#include "output/script_frames.h"
#include "perfdata/event_names.h"

#define PLACE_FIELDS (SCRIPT_IP | SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO | SCRIPT_SRCLINE)

/* A frame's line starts with a tab and 16 columns of address. */
enum { AFTER_ADDRESS = 17 };

struct event_style {
	bool is_ready, is_shown;
	unsigned fields;
	size_t frame_style;
	struct interned label;
};

struct scribe {
	struct sample_handler handler;
	struct session *session;
	const struct script_options *options;
	struct sink *out;
	VEC(struct event_style) events;
	VEC(struct frame_style) styles;
	struct frame_speller speller;
	byte_buf scratch;
};

static void prepare_event(struct scribe *scribe, const struct event *event,
			  struct event_style *style)
{
	size_t width = 0;
	*style = (struct event_style){ .is_ready = true,
				       .is_shown = !scribe->options->event ||
						   event_name_matches(scribe->options->event,
								      event->name),
				       .fields = script_fields_of(scribe->options, event) };
	while (style->frame_style < scribe->styles.len &&
	       scribe->styles.at[style->frame_style].fields != (style->fields & PLACE_FIELDS))
		style->frame_style++;
	if (style->frame_style == scribe->styles.len)
		vec_push(&scribe->styles, { .fields = style->fields & PLACE_FIELDS,
					    .has_inlines = style->fields & SCRIPT_SYM &&
							   !scribe->options->hides_inlines &&
							   !scribe->options->hides_callers });
	vec_each(other, &scribe->session->recording->events)
		width = MAX(width, strlen((*other)->name));
	byte_buf *label = &scribe->scratch;
	label->len = 0;
	buf_fill(label, ' ', width - strlen(event->name));
	buf_text(label, event->name);
	buf_str(label, ": ");
	style->label = (struct interned){ arena_copy(&scribe->speller.texts, label->at, label->len),
					  label->len };
}

static size_t callers_shown(const struct scribe *scribe, const struct chain *chain)
{
	return scribe->options->max_stack ? MIN(chain->depth, scribe->options->max_stack - 1)
					  : chain->depth;
}

static void add_thread(byte_buf *out, unsigned fields, const struct origin *origin)
{
	if (!(fields & (SCRIPT_PID | SCRIPT_TID)))
		return;
	buf_signed(out, fields & SCRIPT_PID ? origin->pid : origin->tid, 5);
	if (fields & SCRIPT_PID && fields & SCRIPT_TID) {
		buf_char(out, '/');
		const size_t start = out->len;
		buf_signed(out, origin->tid, 0);
		buf_fill(out, ' ', 5 - MIN(out->len - start, 5));
	}
	buf_char(out, ' ');
}

static void add_text_heading(struct scribe *scribe, const struct event_style *style,
			     const struct placed_sample *placed, bool has_stack)
{
	const struct sample *sample = placed->sample;
	byte_buf *out = &scribe->out->buf;
	if (style->fields & SCRIPT_COMM) {
		const char *comm = machine_string(&scribe->session->machine, placed->comm);
		buf_fill(out, ' ', has_stack ? 0 : 16 - strnlen(comm, 16));
		buf_text(out, comm);
		buf_char(out, ' ');
	}
	add_thread(out, style->fields, &sample->origin);
	if (style->fields & SCRIPT_CPU) {
		buf_char(out, '[');
		buf_decimal(out, (uint32_t)sample->origin.cpu, 3, '0');
		buf_str(out, "] ");
	}
	if (style->fields & SCRIPT_TIME) {
		const bool in_full = scribe->options->shows_nanoseconds;
		buf_decimal(out, sample->origin.time / NS_PER_SEC, 5, ' ');
		buf_char(out, '.');
		buf_decimal(out, sample->origin.time % NS_PER_SEC / (in_full ? 1 : NS_PER_US),
			    in_full ? 9 : 6, '0');
		buf_str(out, ": ");
	}
	if (style->fields & SCRIPT_PERIOD) {
		buf_decimal(out, sample->period, 10, ' ');
		buf_char(out, ' ');
	}
	if (style->fields & SCRIPT_EVENT)
		buf_add(out, style->label.bytes, style->label.size);
	if (style->fields & SCRIPT_TRACE) {
		scribe->scratch.len = 0;
		tracepoints_print(scribe->session->tracepoints, sample, &scribe->scratch);
		if (scribe->scratch.len && *vec_last(&scribe->scratch) == '\n')
			scribe->scratch.len--;
		buf_text(out, buf_cstr(&scribe->scratch));
	}
	if (style->fields & SCRIPT_ADDR)
		buf_hex(out, sample->address, 16);
}

static void add_text_sample(struct scribe *scribe, const struct event_style *style,
			    const struct placed_sample *placed)
{
	struct frame_style *frames = &scribe->styles.at[style->frame_style];
	const struct chain chain = stacks_chain(&scribe->session->stacks, placed->callers);
	const bool shows_place = style->fields & SCRIPT_IP,
		   has_stack = shows_place && chain.end != STACK_NONE;
	byte_buf *out = &scribe->out->buf;
	add_text_heading(scribe, style, placed, has_stack);
	const struct frame_text *frame =
		shows_place ? frame_of(&scribe->speller, frames, placed->leaf) : NULL;
	if (frame && !has_stack) {
		/* On one line, perf shows the address as the program saw it. */
		buf_char(out, ' ');
		buf_hex(out, placed->sample->ip, 16);
		buf_add(out, frame->text + frame->real_start + AFTER_ADDRESS,
			frame->size - frame->real_start - AFTER_ADDRESS);
		return;
	}
	buf_char(out, '\n');
	if (!frame)
		return;
	buf_add(out, frame->text, frame->size);
	for (size_t i = 0, count = callers_shown(scribe, &chain); i < count; i++) {
		frame = frame_of(&scribe->speller, frames, chain.locations[i]);
		buf_add(out, frame->text, frame->size);
	}
	buf_char(out, '\n');
}

static void add_json_fields(struct scribe *scribe, struct json *json, const struct sample *sample)
{
	const trace_field_vec *fields =
		tracepoints_fields(scribe->session->tracepoints, sample->event);
	json_open(json, "fields", '{');
	vec_each(field, fields) {
		struct cursor bytes = trace_field_bytes(field, sample->raw);
		if (field->kind == FIELD_SIGNED) {
			json_signed(json, field->name,
				    (int64_t)trace_field_number(field, sample->raw));
		} else if (field->kind == FIELD_UNSIGNED) {
			json_unsigned(json, field->name, trace_field_number(field, sample->raw));
		} else if (field->kind == FIELD_TEXT) {
			AUTO(heap) char *text = cursor_copy_text(bytes);
			json_string(json, field->name, text);
		} else {
			json_open(json, field->name, '[');
			while (cursor_left(&bytes))
				json_unsigned(json, NULL, cursor_u8(&bytes));
			json_close(json, ']');
		}
	}
	json_close(json, '}');
}

static void add_json_stack(struct scribe *scribe, struct json *json, struct frame_style *frames,
			   const struct placed_sample *placed)
{
	const struct chain chain = stacks_chain(&scribe->session->stacks, placed->callers);
	json_open(json, "stack", '[');
	for (size_t i = 0, count = 1 + callers_shown(scribe, &chain); i < count; i++) {
		const struct frame_text *frame = frame_of(
			&scribe->speller, frames, i ? chain.locations[i - 1] : placed->leaf);
		json_key(json, NULL);
		buf_add(json->out, frame->text, frame->size);
	}
	json_close(json, ']');
	if (chain.end <= STACK_LAST_STORED)
		json_bool(json, "truncated", chain.end != STACK_WHOLE);
}

static void add_json_sample(struct scribe *scribe, const struct event_style *style,
			    const struct placed_sample *placed)
{
	const struct sample *sample = placed->sample;
	struct json json = json_document(&scribe->out->buf);
	if (style->fields & SCRIPT_COMM)
		json_string(&json, "comm", machine_string(&scribe->session->machine, placed->comm));
	if (style->fields & SCRIPT_PID)
		json_signed(&json, "pid", sample->origin.pid);
	if (style->fields & SCRIPT_TID)
		json_signed(&json, "tid", sample->origin.tid);
	if (style->fields & SCRIPT_CPU)
		json_signed(&json, "cpu", sample->origin.cpu);
	if (style->fields & SCRIPT_TIME)
		json_unsigned(&json, "time", sample->origin.time);
	if (style->fields & SCRIPT_EVENT)
		json_string(&json, "event", sample->event->name);
	if (style->fields & SCRIPT_PERIOD)
		json_unsigned(&json, "period", sample->period);
	if (style->fields & SCRIPT_ADDR)
		json_address(&json, "addr", sample->address);
	if (style->fields & SCRIPT_TRACE)
		add_json_fields(scribe, &json, sample);
	if (style->fields & SCRIPT_IP)
		json_address(&json, "ip", sample->ip);
	if (style->fields & PLACE_FIELDS)
		add_json_stack(scribe, &json, &scribe->styles.at[style->frame_style], placed);
	buf_str(json.out, "}\n");
}

static void add_sample(struct scribe *scribe, const struct placed_sample *placed)
{
	const struct event *event = placed->sample->event;
	const struct filter *filter = scribe->session->options->filter;
	vec_cover(&scribe->events, event->index);
	struct event_style *style = &scribe->events.at[event->index];
	if (!style->is_ready)
		prepare_event(scribe, event, style);
	if (!style->is_shown ||
	    (filter && filter_has_functions(filter) &&
	     !frame_of(&scribe->speller, &scribe->styles.at[style->frame_style], placed->leaf)
		      ->passes_filter))
		return;
	(scribe->options->is_json ? add_json_sample : add_text_sample)(scribe, style, placed);
	sink_step(scribe->out);
}

static void on_samples(struct sample_handler *handler, const struct placed_sample *placed,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_sample(container_of(handler, struct scribe, handler), &placed[i]);
}

static struct error *on_pause(struct sample_handler *handler)
{
	struct sink *out = container_of(handler, struct scribe, handler)->out;
	sink_flush(out);
	return out->failure ? error_system(out->failure, "cannot write the output") : NULL;
}

struct error *write_script(struct session *session, const struct script_options *options,
			   struct sink *out)
{
	struct scribe scribe = { .handler = { on_samples, on_pause },
				 .session = session,
				 .options = options,
				 .out = out,
				 .speller = { session, options->is_json } };
	struct error *error = session_run(session, &scribe.handler);
	bool has_event = !options->event;
	vec_each(event, &session->recording->events)
		has_event = has_event || event_name_matches(options->event, (*event)->name);
	if (!error && !has_event)
		error = error_hint(error_new("the recording has no event '%s'", options->event),
				   "`tprof report --header-only` lists its events");
	vec_each(style, &scribe.styles)
		vec_free(&style->frames);
	vec_free(&scribe.styles);
	vec_free(&scribe.events);
	frame_speller_cleanup(&scribe.speller);
	vec_free(&scribe.scratch);
	finder_add_notes(resolver_finder(session->resolver), &session->notes);
	return error;
}
