#include "output/script_frames.h"

#include "base/text.h"
#include "output/json.h"

static const char *name_of(struct frame_speller *speller, const struct binary *binary,
			   const struct resolution *found)
{
	return pool_str(&speller->names,
			labels_intern(&speller->labels, &speller->names, binary, found));
}

/* One frame, ready to be spelled either way. */
struct frame_facts {
	uint64_t address, offset;
	const char *name, *dso;
	bool has_symbol;
	const struct source_frame *source;
};

static void add_json_frame(const struct frame_facts *frame, unsigned fields, byte_buf *out)
{
	struct json json = { .out = out };
	json_open(&json, NULL, '{');
	if (fields & SCRIPT_IP)
		json_address(&json, "address", frame->address);
	if (fields & SCRIPT_SYM)
		json_string(&json, "symbol", frame->name);
	if (fields & SCRIPT_SYMOFF && frame->has_symbol)
		json_unsigned(&json, "offset", frame->offset);
	if (fields & SCRIPT_DSO)
		json_string(&json, "dso", frame->dso);
	if (frame->source->name)
		json_bool(&json, "inlined", true);
	if (fields & SCRIPT_SRCLINE && frame->source->file) {
		json_string(&json, "file", frame->source->file);
		json_unsigned(&json, "line", frame->source->line);
	}
	json_close(&json, '}');
	if (frame->source->name)
		buf_char(out, ',');
}

static void add_text_frame(const struct frame_facts *frame, unsigned fields, byte_buf *out)
{
	buf_char(out, '\t');
	buf_hex(out, frame->address, 16);
	if (fields & SCRIPT_SYM) {
		buf_char(out, ' ');
		buf_text(out, frame->has_symbol ? frame->name : "[unknown]");
	}
	if (fields & SCRIPT_SYM && fields & SCRIPT_SYMOFF && frame->has_symbol) {
		buf_str(out, "+0x");
		buf_hex(out, frame->offset, 0);
	}
	if (fields & SCRIPT_DSO || frame->source->name) {
		buf_str(out, " (");
		buf_text(out, frame->source->name ? "inlined" : frame->dso);
		buf_char(out, ')');
	}
	if (fields & SCRIPT_SRCLINE && frame->source->file) {
		buf_str(out, "\n  ");
		buf_text(out, path_base(frame->source->file));
		buf_printf(out, ":%u", frame->source->line);
	}
	buf_char(out, '\n');
}

void describe_frame(struct frame_speller *speller, const struct frame_style *style, uint32_t id,
		    struct frame_text *frame)
{
	const unsigned fields = style->fields;
	struct session *session = speller->session;
	const struct filter *filter = session->options->filter;
	const struct location *location = &session->stacks.locations.at[id];
	const struct binary *binary = session_binary_at(session, id);
	struct resolution found = { 0 };
	if (fields & SCRIPT_SYM || (filter && filter->symbols.len))
		resolver_find(session->resolver, binary, location->place, &found);
	const uint64_t address =
		binary->kind == BINARY_ANONYMOUS
			? location->place << (64 - JIT_EPOCH_SHIFT) >> (64 - JIT_EPOCH_SHIFT)
			: location->place;
	struct frame_facts facts = { address + location->is_return,
				     found.offset + location->is_return,
				     NULL,
				     binary->kind == BINARY_FILE || binary->kind == BINARY_MODULE
					     ? binary->path
					     : binary->name,
				     false,
				     NULL };
	AUTO(vec) byte_buf text = { 0 };
	size_t real_start = 0;
	speller->sources.len = 0;
	resolver_trace(session->resolver, binary, location->place, style->has_inlines,
		       fields & SCRIPT_SRCLINE, &speller->sources);
	vec_each(source, &speller->sources) {
		facts.name = name_of(speller, binary,
				     source->name ? &(struct resolution){ .symbol = source->name }
						  : &found);
		facts.has_symbol = source->name || found.symbol;
		facts.source = source;
		real_start = text.len;
		(speller->is_json ? add_json_frame : add_text_frame)(&facts, fields, &text);
	}
	*frame = (struct frame_text){ arena_copy(&speller->texts, text.at, text.len),
				      (uint32_t)text.len, (uint32_t)real_start,
				      !filter || filter_accepts_function(filter, binary->name,
									 facts.name) };
}

void frame_speller_cleanup(struct frame_speller *speller)
{
	labels_cleanup(&speller->labels);
	pool_cleanup(&speller->names);
	arena_cleanup(&speller->texts);
	vec_free(&speller->sources);
}
