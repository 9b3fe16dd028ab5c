/* A file's DWARF, with only the sections that names and lines need. */
#pragma once

#include "elf/elf_file.h"

struct debug_sections {
	Dwarf *dwarf; /* NULL when there is none */
	struct cursor line, line_strings, strings;
	/* When they were compressed: an ELF file in memory that holds them unpacked. */
	char *image;
	Elf *elf;
};

/* Borrows `file`. */
void debug_sections_open(struct debug_sections *sections, struct elf_file *file);
void debug_sections_cleanup(struct debug_sections *sections);
/* The symbol table that MiniDebugInfo packs into .gnu_debugdata, as a descriptor, or -1. */
int elf_open_mini_debug_info(const struct elf_file *file);
