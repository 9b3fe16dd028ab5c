/* Aligned text tables. Cells are escaped, so each row is exactly one
 * line. */
#pragma once

#include "base/buf.h"

struct columns;

struct columns *columns_create(void);
void columns_destroy(struct columns *columns);
DEFINE_AUTO(columns, struct columns, columns_destroy)

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };
void columns_add(struct columns *columns, const char *heading, enum alignment alignment);
/* Fills the next cell, and moves to a new row after the last. */
void columns_text(struct columns *columns, const char *text);
PRINTF(2, 3) void columns_printf(struct columns *columns, const char *format, ...);
/* Appends the headings and the rows. */
void columns_print(const struct columns *columns, byte_buf *out);
