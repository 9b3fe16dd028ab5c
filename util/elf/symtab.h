/* A table of named address ranges, from any source. Names are borrowed. A zeroed table is empty. */
#pragma once

#include "base/vec.h"

enum symbol_scope { SCOPE_LOCAL, SCOPE_WEAK, SCOPE_GLOBAL };

struct symbol {
	uint64_t start;
	const char *name;
	uint32_t size;
	uint8_t scope;
	bool is_label; /* it has no size of its own: `size` is only a bound */
};

struct symtab {
	VEC(struct symbol) symbols;
	size_t sorted;
};

static inline void symtab_add(struct symtab *table, struct symbol symbol)
{
	vec_push(&table->symbols, symbol);
}

/* Call after adding, before any search. Symbols at one address keep their order. */
void symtab_sort(struct symtab *table);
/* The last symbol that starts at or before `address`, or NULL. */
const struct symbol *symtab_before(const struct symtab *table, uint64_t address);
/* The symbol that covers `address`, or NULL. Of several aliases, the one that people would write.
 */
const struct symbol *symtab_find(const struct symtab *table, uint64_t address);
void symtab_cleanup(struct symtab *table);
