#include "elf/go.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

static struct cursor from(struct cursor in, uint64_t offset)
{
	cursor_take(&in, offset);
	return in;
}

static uint32_t u32_at(struct cursor in, uint64_t offset)
{
	cursor_take(&in, offset);
	return cursor_u32(&in);
}

/* Since Go 1.26 only the module's data says where the code starts. */
static uint64_t text_in_module(const struct elf_file *file)
{
	enum { TEXT_AT = 22 * 8 };
	struct cursor in =
		from(elf_section_bytes(file, elf_section(file, ".go.module", NULL)), TEXT_AT);
	return cursor_u64(&in);
}

static bool starts_table(struct cursor in)
{
	const uint32_t magic = cursor_u32(&in);
	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) && !cursor_u16(&in) && cursor_u8(&in) &&
	       cursor_u8(&in) == sizeof(uint64_t);
}

static struct cursor find_table(const struct elf_file *file)
{
	/* Before Go 1.26, an outside linker merges the table of a PIE with other data. */
	static const char *const homes[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					     ".data.rel.ro" };
	const bool is_go = elf_section(file, ".go.buildinfo", NULL);
	for (size_t i = 0; is_go && i < ARRAY_SIZE(homes); i++) {
		struct cursor in = elf_section_bytes(file, elf_section(file, homes[i], NULL));
		for (; cursor_left(&in) >= 8; cursor_take(&in, 8))
			if (starts_table(in))
				return in;
	}
	return cursor_over(NULL, 0, false);
}

struct go_table go_table_of(const struct elf_file *file)
{
	const struct cursor whole = find_table(file);
	struct cursor in = whole;
	const uint32_t magic = cursor_u32(&in);
	struct go_table table = { .flags_at = magic == MAGIC_1_18 ? 37 : 41 };
	cursor_take(&in, 2);
	table.instruction_size = cursor_u8(&in);
	if (!cursor_u8(&in))
		return table;
	const uint64_t count = cursor_u64(&in);
	cursor_take(&in, 8);
	table.text = cursor_u64(&in);
	table.text = table.text ? table.text : text_in_module(file);
	table.names = from(whole, cursor_u64(&in));
	cursor_take(&in, 16);
	table.steps = from(whole, cursor_u64(&in));
	table.functions = from(whole, cursor_u64(&in));
	table.count = table.text && count < cursor_left(&table.functions) / 8 ? count : 0;
	return table;
}

/* The one past the last gives the end of the code. */
static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->text + u32_at(table->functions, 8 * index);
}

static struct cursor description_of(const struct go_table *table, uint64_t index)
{
	return from(table->functions, u32_at(table->functions, 8 * index + 4));
}

static const char *name_of(const struct go_table *table, uint64_t index)
{
	struct cursor name = from(table->names, u32_at(description_of(table, index), 4));
	return cursor_string(&name);
}

void go_add_symbols(const struct go_table *table, struct symtab *symbols)
{
	for (uint64_t i = 0; i < table->count; i++)
		if (start_of(table, i + 1) > start_of(table, i) && *name_of(table, i))
			symtab_add(symbols, (struct symbol){ start_of(table, i), name_of(table, i),
							     (uint32_t)(start_of(table, i + 1) -
									start_of(table, i)),
							     SCOPE_GLOBAL, false });
}

/* Each step is a change of the size, with its sign in the lowest bit, and how far that holds. */
static bool find_frame_size(const struct go_table *table, uint64_t index, uint64_t vaddr,
			    uint32_t *size)
{
	const uint32_t offset = u32_at(description_of(table, index), 16);
	struct cursor in = from(table->steps, offset);
	*size = UINT32_MAX;
	for (uint64_t end = start_of(table, index); end <= vaddr;) {
		const uint32_t change = (uint32_t)cursor_leb(&in, false);
		if (!offset || !change)
			return false;
		*size += change & 1 ? ~(change >> 1) : change >> 1;
		end += cursor_leb(&in, false) * table->instruction_size;
	}
	return *size < INT32_MAX / 2;
}

bool go_frame_at(const struct go_table *table, uint64_t vaddr, struct go_frame *frame)
{
	enum { TOP_FRAME = 1, WRITES_STACK_POINTER = 2 };
	uint64_t index = 0;
	if (!table->count || vaddr < start_of(table, 0) || vaddr >= start_of(table, table->count))
		return false;
	for (uint64_t left = table->count; left > 1; left -= left / 2)
		index += start_of(table, index + left / 2) <= vaddr ? left / 2 : 0;
	struct cursor rest = from(description_of(table, index), table->flags_at);
	const uint8_t flags = cursor_u8(&rest);
	/* The scheduler is entered through mcall, and never returns from it. */
	frame->is_first = flags & TOP_FRAME || streq(name_of(table, index), "runtime.mcall");
	frame->switches_stacks = flags & WRITES_STACK_POINTER;
	return find_frame_size(table, index, vaddr, &frame->size);
}
