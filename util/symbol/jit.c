#include "symbol/jit.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/hash.h"

static void add_function(struct jit_table *table, uint64_t start, uint64_t size, uint64_t time,
			 const char *name, size_t length)
{
	if (size && size < 1024 * MIB && start >> JIT_EPOCH_SHIFT == 0 && length)
		vec_push(&table->functions,
			 { start, size, time, 0, pool_add(&table->names, name, length) });
}

static void add_lines(struct jit_table *table, const char *text, size_t size, bool has_times)
{
	AUTO(heap) char *copy = must_strndup(text, size);
	/* A last line without its newline may be half written. */
	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && rest;) {
		const uint64_t time = has_times ? strtoull(line, &line, 16) : 0;
		const uint64_t start = strtoull(line, &line, 16),
			       length = strtoull(line, &line, 16);
		line += strspn(line, " \t");
		add_function(table, start, length, time, line, strcspn(line, "\r"));
	}
}

void jit_table_add_map(struct jit_table *table, const char *text, size_t size)
{
	add_lines(table, text, size, false);
}

void jit_table_add_saved(struct jit_table *table, const char *text, size_t size)
{
	add_lines(table, text, size, true);
}

void jit_table_save(const struct jit_table *table, byte_buf *out)
{
	vec_each(function, &table->functions) {
		const char *name = pool_str(&table->names, function->name);
		buf_printf(out, "%" PRIx64 " %" PRIx64 " %" PRIx64 " %.*s\n", function->time,
			   function->start, function->size, (int)strcspn(name, "\n"), name);
	}
}

void jit_table_add_dump(struct jit_table *table, struct cursor dump, bool has_times)
{
	enum { MAGIC = 0x4a695444, PREFIX = 16, LOAD = 0, MOVE = 1, OWN_CLOCK = 1 };
	AUTO(idmap) struct idmap name_by_index = { 0 };
	struct cursor header = dump;
	const uint32_t magic = cursor_u32(&header);
	dump.swap = header.swap = magic != MAGIC;
	cursor_take(&header, 4);
	cursor_take(&dump, cursor_u32(&header));
	cursor_take(&header, 20);
	has_times &= !(cursor_u64(&header) & OWN_CLOCK);
	while ((magic == MAGIC || magic == __builtin_bswap32(MAGIC)) &&
	       cursor_left(&dump) >= PREFIX) {
		const uint32_t type = cursor_u32(&dump), total = cursor_u32(&dump);
		const uint64_t time = cursor_u64(&dump);
		struct cursor in = cursor_split(&dump, (uint64_t)total - PREFIX);
		cursor_take(&in, type == MOVE ? 24 : 16);
		const uint64_t start = cursor_u64(&in), size = cursor_u64(&in),
			       index = cursor_u64(&in);
		const uint32_t moved = type == MOVE ? idmap_get(&name_by_index, index, 0) : NO_ID;
		const char *name = type == LOAD	    ? cursor_string(&in)
				   : moved != NO_ID ? pool_str(&table->names, moved)
						    : "";
		if (in.overrun || !*name)
			continue;
		add_function(table, start, size, has_times ? time : 0, name, strlen(name));
		*idmap_entry(&name_by_index, index, 0) = pool_add_str(&table->names, name);
	}
}

DEFINE_ORDER(by_start, struct jit_function)
{
	return a->start != b->start ? ORDER(a->start, b->start)
	       : a->time != b->time ? ORDER(a->time, b->time)
				    : ORDER(a->name, b->name);
}

DEFINE_ORDER(ascending, uint64_t)
{
	return ORDER(*a, *b);
}

/* No search walks further back among overlapping functions. */
enum { MOST_OVERLAPS = 1000 };

void jit_table_seal(struct jit_table *table)
{
	const struct jit_function *all = table->functions.at;
	vec_sort(&table->functions, by_start);
	for (size_t i = 0; i < table->functions.len; i++) {
		bool starts_epoch = false;
		for (size_t j = i;
		     j && i - j < MOST_OVERLAPS && table->reach.at[j - 1] > all[i].start; j--) {
			const struct jit_function *other = &all[j - 1];
			if (other->start + other->size <= all[i].start || !other->time ||
			    !all[i].time)
				continue;
			starts_epoch |= other->time <= all[i].time;
			if (other->time > all[i].time)
				vec_push(&table->epoch_times, other->time);
		}
		if (starts_epoch)
			vec_push(&table->epoch_times, all[i].time);
		vec_push(&table->reach,
			 MAX(i ? table->reach.at[i - 1] : 0, all[i].start + all[i].size));
	}
	size_t kept = 0;
	vec_sort(&table->epoch_times, ascending);
	vec_each(time, &table->epoch_times)
		if (!kept || table->epoch_times.at[kept - 1] != *time)
			table->epoch_times.at[kept++] = *time;
	table->epoch_times.len = kept;
	vec_each(function, &table->functions)
		function->epoch = jit_table_epoch(table, function->time);
}

uint32_t jit_table_epoch(const struct jit_table *table, uint64_t time)
{
	return (uint32_t)count_up_to(table->epoch_times.at, sizeof(time),
				     MIN(table->epoch_times.len, LAST_JIT_EPOCH), time);
}

const char *jit_table_find(struct jit_table *table, uint64_t place, uint64_t *start)
{
	const uint64_t address = place & ((UINT64_C(1) << JIT_EPOCH_SHIFT) - 1),
		       epoch = place >> JIT_EPOCH_SHIFT;
	const struct jit_function *best = NULL, *rival = NULL;
	const size_t low = vec_count_up_to(&table->functions, start, address);
	for (size_t i = low; i && low - i < MOST_OVERLAPS && table->reach.at[i - 1] > address;
	     i--) {
		const struct jit_function *function = &table->functions.at[i - 1];
		if (address - function->start >= function->size || function->epoch > epoch)
			continue;
		if (best && best->name != function->name &&
		    (best->time == function->time ||
		     (best->time && function->time && best->epoch == function->epoch)))
			rival = function;
		else if (!best || function->time > best->time)
			best = function, rival = NULL;
	}
	if (!best)
		return NULL;
	*start = best->start;
	AUTO(heap)
	char *both = rival ? must_asprintf("%s or %s", pool_str(&table->names, best->name),
					   pool_str(&table->names, rival->name))
			   : NULL;
	return pool_str(&table->names, both ? pool_add_str(&table->names, both) : best->name);
}

void jit_table_cleanup(struct jit_table *table)
{
	vec_free(&table->functions);
	vec_free(&table->reach);
	vec_free(&table->epoch_times);
	pool_cleanup(&table->names);
}

struct cache_key jit_cache_key(const struct recording *recording, int32_t pid)
{
	const uint64_t facts[] = { recording->clock_wall_ns, recording->clock_sample_ns,
				   (uint64_t)pid };
	uint64_t words[3];
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = XXH3_64bits_withSeed(facts, sizeof(facts), i);
	return (struct cache_key){ .path = "[jit]",
				   .id = build_id_from((const uint8_t *)words, BUILD_ID_MAX) };
}

bool is_jitdump_path(const char *path)
{
	return fnmatch("jit-[0-9]*.dump", path_base(path), 0) == 0;
}
