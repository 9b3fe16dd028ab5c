/*
 * A list of kernel symbols in the format of /proc/kallsyms. The kernel's own come first and in
 * order, so they are searched where they lie; only those of modules are ever parsed in bulk.
 */
#pragma once

#include "base/intern.h"
#include "elf/symtab.h"

struct kallsyms {
	const char *text, *core_end, *end;
	/* The markers that bound the kernel's own code; 0 where the list lacks one or hides
	 * addresses. */
	uint64_t text_start, stext, text_end, init_start, init_end;
	bool has_read_modules;
	struct symtab modules;
	struct pool names; /* each is a symbol, a NUL, and its module */
};

/* Borrows `text`. */
void kallsyms_init(struct kallsyms *list, const char *text, size_t size);
void kallsyms_cleanup(struct kallsyms *list);
/* The address of "_text" or "_stext", or 0. */
uint64_t kallsyms_marker(const struct kallsyms *list, const char *name);
bool kallsyms_find_in_core(struct kallsyms *list, uint64_t address, struct symbol *symbol);
/* The functions of modules, BPF programs and trampolines. */
const struct symtab *kallsyms_modules(struct kallsyms *list);
/* "[name]", for one of those. */
const char *kallsyms_module_of(const struct symbol *symbol);
