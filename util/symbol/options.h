/* Where symbols may come from. A zeroed struct means only the files that are installed here. */
#pragma once

#include "elf/elf_file.h"

struct symbol_options {
	const char *cache;    /* the build-id cache's root */
	const char *symfs;    /* a copy of the recorded machine's files */
	const char *kallsyms; /* a copy of its /proc/kallsyms */
	const char *vmlinux;
	str_vec folders; /* of local builds or Breakpad stores */
	str_vec breakpad_servers;
	const char *debuginfod_urls;
	bool needs_lines; /* then servers are asked even for binaries that have names */
	enum elf_access access;
};
