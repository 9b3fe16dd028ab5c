#include "output/folded.h"

#include "base/text.h"

void buf_folded_frame(byte_buf *out, const char *name)
{
	const size_t start = out->len;
	buf_text(out, name);
	/* The format has no way to escape its separator. */
	for (char *c = out->at + start; (c = memchr(c, ';', (size_t)(out->at + out->len - c)));)
		*c = ':';
}

struct escaped_names {
	const struct profile *profile;
	VEC(struct interned) by_string;
	struct arena arena;
};

static void add_frame(struct escaped_names *names, uint32_t string, byte_buf *line)
{
	struct interned *escaped = &names->by_string.at[string];
	if (escaped->bytes) {
		buf_add(line, escaped->bytes, escaped->size);
		return;
	}
	const size_t start = line->len;
	buf_folded_frame(line, profile_string(names->profile, string));
	*escaped =
		(struct interned){ arena_copy(&names->arena, line->at + start, line->len - start),
				   line->len - start };
}

void folded_add(struct folded *folded, const struct selection *selection, size_t column)
{
	const struct profile *profile = selection->profile;
	struct escaped_names names = { .profile = profile };
	AUTO(vec) byte_buf line = { 0 };
	vec_cover(&names.by_string, profile->strings.items.len);
	vec_each(entry, &profile->entries) {
		if (!selection_has_entry(selection, entry))
			continue;
		const struct stack stack = entry_stack(profile, entry);
		line.len = 0;
		add_frame(&names, entry_context(profile, entry)->comm, &line);
		for (uint32_t level = stack.depth; level--;) {
			buf_char(&line, ';');
			add_frame(&names, profile->functions.at[stack_function(&stack, level)].name,
				  &line);
		}
		const uint32_t id = pool_add(&folded->texts, line.at, line.len);
		if (id == folded->lines.len)
			vec_push(&folded->lines, { .text = pool_str(&folded->texts, id) });
		folded->lines.at[id].weights[column] += entry_weight(profile, entry);
	}
	vec_free(&names.by_string);
	arena_cleanup(&names.arena);
}

DEFINE_ORDER(by_text, struct folded_line)
{
	return strcmp(a->text, b->text);
}

void folded_write(struct folded *folded, size_t columns, struct sink *out)
{
	vec_sort(&folded->lines, by_text);
	vec_each(line, &folded->lines) {
		buf_str(&out->buf, line->text);
		for (size_t i = 0; i < columns; i++) {
			buf_char(&out->buf, ' ');
			buf_decimal(&out->buf, line->weights[i], 0, ' ');
		}
		buf_char(&out->buf, '\n');
		sink_step(out);
	}
}

void folded_cleanup(struct folded *folded)
{
	pool_cleanup(&folded->texts);
	vec_free(&folded->lines);
}

void write_folded(const struct view *view, struct sink *out)
{
	AUTO(folded) struct folded folded = { 0 };
	folded_add(&folded, &view->selection, 0);
	folded_write(&folded, 1, out);
}
