/* A file's DWARF, with only the sections that names and lines need. */
#pragma once

#include "base/file.h"
#include "elf/elf_file.h"

struct debug_sections {
	Dwarf *dwarf; /* NULL when there is none */
	struct cursor line, line_strings, strings;
	/* When they were compressed: an ELF file that holds them unpacked, now or from before. */
	char *image;
	struct mapped_file saved;
	size_t size;
	Elf *elf;
};

/* Borrows `file`. `saved` is -1, or a file that may hold an earlier `image` of the same sections.
 */
void debug_sections_open(struct debug_sections *sections, struct elf_file *file, int saved);
void debug_sections_cleanup(struct debug_sections *sections);
/* The symbol table that MiniDebugInfo packs into .gnu_debugdata, as a descriptor, or -1. */
int elf_open_mini_debug_info(const struct elf_file *file);
