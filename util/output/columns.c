#include "output/columns.h"

#include <libsmartcols/libsmartcols.h>
#include <stdarg.h>

#include "base/text.h"

struct columns {
	struct libscols_table *table;
	struct libscols_line *row;
	size_t count, next;
	byte_buf escaped;
};

struct columns *columns_create(void)
{
	struct columns *columns = NEW(struct columns);
	columns->table = must_have(scols_new_table());
	scols_table_set_termforce(columns->table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(columns->table, "  ");
	scols_table_enable_noencoding(columns->table, true);
	return columns;
}

void columns_destroy(struct columns *columns)
{
	scols_unref_table(columns->table);
	vec_free(&columns->escaped);
	free(columns);
}

void columns_add(struct columns *columns, const char *heading, enum alignment alignment)
{
	must_have(scols_table_new_column(columns->table, heading, 0,
					 alignment == ALIGN_RIGHT ? SCOLS_FL_RIGHT : 0));
	columns->count++;
}

void columns_text(struct columns *columns, const char *text)
{
	if (columns->next == 0)
		columns->row = must_have(scols_table_new_line(columns->table, NULL));
	columns->escaped.len = 0;
	buf_text(&columns->escaped, text);
	scols_line_set_data(columns->row, columns->next, buf_cstr(&columns->escaped));
	columns->next = (columns->next + 1) % columns->count;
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

void columns_print(struct columns *columns, byte_buf *out)
{
	AUTO(heap) char *text = NULL;
	if (scols_print_table_to_string(columns->table, &text) != 0 || !text || !*text)
		return;
	buf_str(out, text);
	if (*vec_last(out) != '\n')
		buf_char(out, '\n');
}
