/* The containers, each against a plain model. */
#include "base/idmap.h"
#include "elf/symtab.h"
#include "machine/space.h"
#include "tests/unit/unit.h"

TEST(idmap_agrees_with_an_array)
{
	enum { KEYS = 300 };
	AUTO(idmap) struct idmap map = { 0 };
	uint32_t model[KEYS];
	uint64_t seed = 1;
	memset(model, 0xff, sizeof(model));
	for (uint32_t step = 0; step < 50000; step++) {
		const uint64_t key = random_below(&seed, KEYS);
		assert_int_equal(idmap_get(&map, key, key % 3), model[key]);
		model[key] = random_below(&seed, 2) ? step : NO_ID;
		if (model[key] == NO_ID)
			idmap_remove(&map, key, key % 3);
		else
			*idmap_entry(&map, key, key % 3) = step;
	}
}

TEST(a_space_agrees_with_an_array_and_leaves_its_snapshots_alone)
{
	enum { SIZE = 64 };
	uint32_t model[SIZE], before[SIZE];
	struct space *space = NULL;
	uint64_t seed = 2;
	memset(model, 0xff, sizeof(model));
	for (uint32_t step = 1; step < 3000; step++) {
		struct space *snapshot = step % 2 ? space_hold(space) : NULL;
		const uint64_t start = random_below(&seed, SIZE),
			       end = start + random_below(&seed, SIZE - start + 1);
		const uint32_t binary = random_below(&seed, 4) ? step : NO_ID;
		memcpy(before, model, sizeof(model));
		for (uint64_t address = start; address < end; address++)
			model[address] = binary;
		space_map(&space, (struct mapping){ start, end, 0, binary }, step);
		for (uint64_t address = 0; address < SIZE; address++) {
			const struct mapping *now = space_find(space, address),
					     *then = space_find(snapshot, address);
			assert_int_equal(now ? now->binary : NO_ID, model[address]);
			if (snapshot)
				assert_int_equal(then ? then->binary : NO_ID, before[address]);
		}
		space_release(snapshot);
	}
	space_release(space);
}

TEST(symbols_sort_whatever_their_addresses)
{
	AUTO(symtab) struct symtab table = { 0 };
	uint64_t seed = 3;
	for (int i = 0; i < 5000; i++)
		symtab_add(&table, (struct symbol){ .start = random_below(&seed, 1 << 20)
							     << random_below(&seed, 45),
						    .size = 1 });
	symtab_sort(&table);
	for (size_t i = 1; i < table.symbols.len; i++)
		assert_true(table.symbols.at[i - 1].start <= table.symbols.at[i].start);
}

TEST(the_best_symbol_covers_an_address)
{
	static const struct symbol symbols[] = {
		{ 100, "__libc_malloc", 50, SCOPE_GLOBAL, false },
		{ 100, "malloc", 50, SCOPE_WEAK, false },
		{ 100, "old@V1", 50, SCOPE_GLOBAL, false },
		{ 110, "label", 900, SCOPE_LOCAL, true },
		{ 120, "inner", 5, SCOPE_LOCAL, false },
		{ 200, "assembly", 900, SCOPE_LOCAL, true },
	};
	AUTO(symtab) struct symtab table = { 0 };
	array_each(symbol, symbols)
		symtab_add(&table, *symbol);
	symtab_sort(&table);
	assert_null(symtab_find(&table, 99));
	assert_string_equal(symtab_find(&table, 115)->name, "malloc");
	assert_string_equal(symtab_find(&table, 122)->name, "inner");
	assert_string_equal(symtab_find(&table, 130)->name, "malloc");
	assert_null(symtab_find(&table, 160));
	assert_string_equal(symtab_find(&table, 300)->name, "assembly");
}

RUN_TESTS(CASE(idmap_agrees_with_an_array),
	  CASE(a_space_agrees_with_an_array_and_leaves_its_snapshots_alone),
	  CASE(symbols_sort_whatever_their_addresses), CASE(the_best_symbol_covers_an_address))
