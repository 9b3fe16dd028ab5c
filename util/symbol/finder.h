/* Finds the files of a recorded binary, and lets none through that is not the one that ran. */
#pragma once

#include "machine/binary.h"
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
/* Another file with more symbols or debug information than that one, or NULL. */
struct elf_file *finder_debug(struct finder *finder, const struct binary *binary);
/* Why there is no file with its code, or NULL. */
const struct error *finder_problem(struct finder *finder, const struct binary *binary);
struct code_source *finder_code_source(struct finder *finder);
