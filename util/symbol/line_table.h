/* One unit's DWARF line program, versions 2 to 5. libdw's own reader is ten times slower, since it
 * sorts every row. */
#pragma once

#include "base/intern.h"
#include "elf/debug_sections.h"
#include "symbol/source.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
};

struct line_file {
	const char *name, *path; /* the path is joined on first use */
	uint64_t folder;
};

struct line_table {
	VEC(const char *) folders;
	VEC(struct line_file) files;
	VEC(struct line_row) rows;
	span_vec sequences; /* each index is a place in `bounds` */
	u64_vec bounds;	    /* a sequence's first row and its end, as a pair */
	const char *unit_folder;
};

/* Keeps whatever came before any damage. */
void line_table_read(struct line_table *table, const struct debug_sections *sections,
		     uint64_t offset, const char *unit_folder);
void line_table_cleanup(struct line_table *table);
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
/* NULL for a number that the table lacks. */
const char *line_table_file(struct line_table *table, uint64_t number, struct pool *paths);
