/* Names for kernel addresses, from lists that are known to describe the recorded kernel. */
#pragma once

#include "machine/binary.h"
#include "symbol/options.h"

struct kernel_names;

/* Borrows its arguments. For one thread at a time. */
struct kernel_names *kernel_names_create(const struct recording *recording,
					 const struct symbol_options *options);
void kernel_names_destroy(struct kernel_names *names);

/* `kernel` is the machine's kernel, and `binary` is that or a module. The result is at run-time
 * addresses. */
bool kernel_names_find(struct kernel_names *names, const struct binary *kernel,
		       const struct binary *binary, uint64_t address, struct symbol *symbol);
/* Why addresses went without names. */
ERROR_RESULT struct error *kernel_names_problem(struct kernel_names *names,
						const struct binary *kernel);
/* Copies the running kernel's list to the cache, if it had to be read. */
MUST_USE struct error *kernel_names_save(const struct kernel_names *names);
/* The line that EXTRA_KERNEL_SYMBOLS keeps for a symbol. */
void kernel_symbol_line(const struct symbol *symbol, byte_buf *out);
