/* Where symbols may come from. A zeroed struct means only the files that are installed here. */
#pragma once

#include "elf/elf_file.h"

struct symbol_options {
	const char *cache;    /* the build-id cache's root */
	const char *symfs;    /* a copy of the recorded machine's files */
	const char *kallsyms; /* a copy of its /proc/kallsyms */
	enum elf_access access;
};
