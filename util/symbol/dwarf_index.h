/* Inlined calls and source lines from DWARF. Only the units and functions that are asked about are
 * ever read. */
#pragma once

#include "elf/elf_file.h"
#include "symbol/source.h"

struct dwarf_index;

/* Borrows both files. `shared` is the one that dwz made, or NULL, as `cache` may be. */
struct dwarf_index *dwarf_index_create(struct elf_file *file, struct elf_file *shared,
				       const char *cache);
void dwarf_index_trim(const struct dwarf_index *index);
void dwarf_index_destroy(struct dwarf_index *index);
/* Appends the address's frames, at least one. Their strings last as long as the index. */
void dwarf_index_trace(struct dwarf_index *index, uint64_t vaddr, bool wants_inlines,
		       bool wants_lines, source_frame_vec *frames);
