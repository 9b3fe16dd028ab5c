/* The table of functions that Go 1.18 and later leave in every program, even a stripped one. */
#pragma once

#include "elf/elf_file.h"

struct go_table {
	struct cursor names, steps, functions;
	uint64_t count, text; /* `count` is 0 when there is no table */
	uint8_t instruction_size, flags_at;
};

struct go_table go_table_of(const struct elf_file *file);
void go_add_symbols(const struct go_table *table, struct symtab *symbols);

struct go_frame {
	bool is_first;	      /* of a goroutine, or of a thread */
	bool switches_stacks; /* so what lies above it is not its caller's */
	uint32_t size;
};

/* False outside Go code. */
bool go_frame_at(const struct go_table *table, uint64_t vaddr, struct go_frame *frame);
