/* Unpacking DWARF takes longer than using it, so the result is kept in the binary's cache entry. */
#pragma once

#include "elf/debug_sections.h"

/* As debug_sections_open(). `cache` may be NULL. No entry is made for this alone. */
void debug_sections_open_cached(struct debug_sections *sections, struct elf_file *file,
				const char *cache);
