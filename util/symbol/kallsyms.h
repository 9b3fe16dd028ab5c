/* A list of kernel symbols in the format of /proc/kallsyms. */
#pragma once

#include "base/buf.h"
#include "elf/symtab.h"

struct kallsyms {
	byte_buf text; /* the names point into it */
	struct symtab functions;
	/* The markers that bound the kernel's own code; 0 where the list lacks one. */
	uint64_t text_start, stext, text_end, init_start, init_end;
};

/* Takes over `text`. A list whose addresses are hidden comes out empty. */
void kallsyms_parse(struct kallsyms *list, byte_buf *text);
void kallsyms_cleanup(struct kallsyms *list);
/* The address of "_text" or "_stext", or 0. */
uint64_t kallsyms_marker(const struct kallsyms *list, const char *name);
bool kallsyms_in_core(const struct kallsyms *list, uint64_t address);
/* "[name]" for a module's symbol, or "". */
const char *kallsyms_module_of(const struct symbol *symbol);
