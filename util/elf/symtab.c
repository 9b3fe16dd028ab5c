#include "elf/symtab.h"

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

/* A radix sort, five times quicker than qsort() on the 100,000 symbols of a large program. */
void symtab_sort(struct symtab *table)
{
	const size_t count = table->symbols.len;
	struct symbol *from = table->symbols.at;
	uint64_t varying = 0;
	bool in_order = true;
	if (table->sorted == count)
		return;
	table->sorted = count;
	for (size_t i = 1; i < count; i++) {
		varying |= from[i].start ^ from[0].start;
		in_order &= from[i - 1].start <= from[i].start;
	}
	if (in_order)
		return;
	struct symbol *to = must_malloc(count * sizeof(*to));
	while (varying) {
		const int shift = __builtin_ctzll(varying);
		size_t next[RADIX + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			next[(from[i].start >> shift & (RADIX - 1)) + 1]++;
		for (size_t digit = 1; digit < RADIX; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[next[from[i].start >> shift & (RADIX - 1)]++] = from[i];
		struct symbol *const emptied = from;
		from = to;
		to = emptied;
		varying &= ~((uint64_t)(RADIX - 1) << shift);
	}
	free(to);
	table->symbols.at = from;
	table->symbols.cap = count;
}

const struct symbol *symtab_before(const struct symtab *table, uint64_t address)
{
	const size_t count = vec_count_up_to(&table->symbols, start, address);
	return count ? &table->symbols.at[count - 1] : NULL;
}

static bool is_old_version(const char *name)
{
	const char *at = strchr(name, '@');
	return at && at[1] != '@';
}

static bool is_better(const struct symbol *a, const struct symbol *b)
{
	if (a->is_label != b->is_label)
		return b->is_label;
	if (a->start != b->start || !a->name || !b->name)
		return false;
	int order = is_old_version(b->name) - is_old_version(a->name);
	order = order ? order : ORDER(a->scope != SCOPE_LOCAL, b->scope != SCOPE_LOCAL);
	order = order ? order : ORDER(strspn(b->name, "_"), strspn(a->name, "_"));
	order = order ? order : ORDER(a->scope, b->scope);
	order = order ? order : ORDER(strlen(a->name), strlen(b->name));
	return (order ? order : strcmp(b->name, a->name)) > 0;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t address)
{
	/* How far back to look for a function that has others, or labels, inside it. */
	enum { NESTING_REACH = 32 };
	const struct symbol *nearest = symtab_before(table, address), *best = NULL;
	if (!nearest)
		return NULL;
	for (size_t back = 0; back <= (size_t)(nearest - table->symbols.at); back++) {
		const struct symbol *symbol = nearest - back;
		const bool is_nearest = symbol->start == nearest->start;
		if (best && !best->is_label ? symbol->start != best->start
					    : !is_nearest && back > NESTING_REACH)
			break;
		if (address - symbol->start < symbol->size && (is_nearest || !symbol->is_label) &&
		    (!best || is_better(symbol, best)))
			best = symbol;
	}
	return best;
}

void symtab_cleanup(struct symtab *table)
{
	vec_free(&table->symbols);
	table->sorted = 0;
}
