/* Finds the files of a recorded binary, from the nearest source to the furthest. */
#pragma once

#include "machine/binary.h"
#include "symbol/breakpad.h"
#include "symbol/options.h"
#include "unwind/rule.h"

struct finder;

/* Borrows its arguments. Different binaries may be looked for at the same time. */
struct finder *finder_create(const struct recording *recording,
			     const struct symbol_options *options);
void finder_destroy(struct finder *finder);

/* Supplies a binary's file, which the caller has checked. Takes over `file`. */
void finder_provide(struct finder *finder, const struct binary *binary, struct elf_file *file);
/* The file with the binary's code, or NULL. */
struct elf_file *finder_code(struct finder *finder, const struct binary *binary);
/* Another file with more symbols or debug information than that one, or NULL. For the kernel, its
 * vmlinux. */
struct elf_file *finder_debug(struct finder *finder, const struct binary *binary);
/* Its Breakpad symbols, if no ELF file has DWARF for it. */
struct breakpad *finder_breakpad(struct finder *finder, const struct binary *binary);
/* The file into which dwz moved the DWARF that `file` shares with others, or NULL. */
struct elf_file *finder_shared_debug(struct finder *finder, const struct binary *binary,
				     struct elf_file *file);

/* Gives back the memory of the files that were found for it. */
void finder_trim(struct finder *finder, const struct binary *binary);

/* One place that was tried. */
struct lookup {
	char *place;
	struct error *problem; /* NULL when the file was the right one */
	bool is_used;
};
typedef VEC(struct lookup) lookup_vec;
const lookup_vec *finder_lookups(struct finder *finder, const struct binary *binary);
/* The most telling reason why a search failed, or NULL. With code, a file that is merely absent is
 * none. */
struct error *finder_problem(struct finder *finder, const struct binary *binary);
bool finder_has_servers(const struct finder *finder);
void finder_add_notes(struct finder *finder, note_vec *notes);
struct code_source *finder_code_source(struct finder *finder);
