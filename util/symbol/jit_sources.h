/* Finds a recorded process's JIT names: in the cache, or else where its runtime left them. */
#pragma once

#include "machine/machine.h"
#include "symbol/jit.h"
#include "symbol/options.h"

/* Fills and seals a zeroed table. */
void jit_table_load(struct jit_table *table, const struct recording *recording,
		    const struct machine *machine, const struct symbol_options *options,
		    int32_t pid);
/* Adds the perf map or jitdump behind `fd`, if it is a plain file of `owner` or root. */
void jit_table_add_file(struct jit_table *table, int fd, uid_t owner, bool is_dump, bool has_times);
