#include "output/columns.h"

#include <stdarg.h>

#include "base/text.h"

struct cell {
	uint32_t size, width;
};

struct column {
	enum alignment alignment;
	size_t width;
};

struct columns {
	VEC(struct column) columns;
	VEC(struct cell) cells;
	byte_buf text;
	size_t next;
};

struct columns *columns_create(void)
{
	return NEW(struct columns);
}

void columns_destroy(struct columns *columns)
{
	vec_free(&columns->columns);
	vec_free(&columns->cells);
	vec_free(&columns->text);
	free(columns);
}

void columns_add(struct columns *columns, const char *heading, enum alignment alignment)
{
	columns->next = columns->columns.len;
	vec_push(&columns->columns, { alignment, 0 });
	columns_text(columns, heading);
}

void columns_text(struct columns *columns, const char *text)
{
	/* A rare long name runs over, rather than push every other row apart. */
	enum { WIDEST_PADDING = 48 };
	struct column *column = &columns->columns.at[columns->next];
	const size_t start = columns->text.len;
	buf_text(&columns->text, text);
	const size_t width = text_width(buf_cstr(&columns->text) + start);
	vec_push(&columns->cells, { (uint32_t)(columns->text.len - start), (uint32_t)width });
	column->width = MAX(column->width, MIN(width, WIDEST_PADDING));
	columns->next = (columns->next + 1) % columns->columns.len;
}

void columns_printf(struct columns *columns, const char *format, ...)
{
	char text[256];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	columns_text(columns, text);
}

void columns_print(const struct columns *columns, byte_buf *out)
{
	const char *text = columns->text.at;
	const struct column *column = columns->columns.at;
	size_t owed = 0;
	vec_each(cell, &columns->cells) {
		const size_t padding = column->width - MIN(column->width, cell->width);
		owed += column->alignment == ALIGN_RIGHT ? padding : 0;
		if (cell->size) {
			buf_fill(out, ' ', owed);
			buf_add(out, text, cell->size);
			owed = 0;
		}
		owed += 2 + (column->alignment == ALIGN_LEFT ? padding : 0);
		text += cell->size;
		if (column++ == vec_last(&columns->columns)) {
			buf_char(out, '\n');
			column = columns->columns.at;
			owed = 0;
		}
	}
}
