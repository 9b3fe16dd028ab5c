#include "symbol/line_table.h"

#include <dwarf.h>

struct program {
	struct cursor in;
	const struct debug_sections *sections;
	bool is_64_bit;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts;
};

static uint64_t read_offset(const struct program *program, struct cursor *in)
{
	return program->is_64_bit ? cursor_u64(in) : cursor_u32(in);
}

static void read_form(const struct program *program, struct cursor *in, uint64_t form,
		      const char **text, uint64_t *number)
{
	struct cursor strings =
		form == DW_FORM_strp ? program->sections->strings : program->sections->line_strings;
	switch (form) {
	case DW_FORM_string:
		*text = cursor_string(in);
		break;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		cursor_take(&strings, read_offset(program, in));
		*text = cursor_string(&strings);
		break;
	case DW_FORM_udata:
		*number = cursor_leb(in, false);
		break;
	case DW_FORM_data1:
		*number = cursor_u8(in);
		break;
	case DW_FORM_data2:
		*number = cursor_u16(in);
		break;
	default:
		cursor_take(in, form == DW_FORM_data4	 ? 4
				: form == DW_FORM_data8	 ? 8
				: form == DW_FORM_data16 ? 16
				: form == DW_FORM_block	 ? cursor_leb(in, false)
							 : UINT64_MAX);
		break;
	}
}

static void read_entries(const struct program *program, struct cursor *in, struct line_table *table,
			 bool are_files)
{
	const uint8_t field_count = cursor_u8(in);
	const struct cursor layout = *in;
	for (unsigned i = 0; i < 2U * field_count; i++)
		cursor_leb(in, false);
	for (uint64_t count = cursor_leb(in, false); count && field_count && !in->overrun;
	     count--) {
		struct cursor fields = layout;
		struct line_file entry = { .name = "" };
		for (unsigned i = 0; i < field_count; i++) {
			const uint64_t meaning = cursor_leb(&fields, false);
			read_form(program, in, cursor_leb(&fields, false),
				  meaning == DW_LNCT_path ? &entry.name : &(const char *){ NULL },
				  meaning == DW_LNCT_directory_index ? &entry.folder
								     : &(uint64_t){ 0 });
		}
		if (are_files)
			vec_push(&table->files, entry);
		else
			vec_push(&table->folders, entry.name);
	}
}

/* Before version 5, both lists count from 1. */
static void read_old_entries(struct cursor *in, struct line_table *table)
{
	vec_push(&table->folders, "");
	vec_push(&table->files, { .name = "" });
	for (const char *name; *(name = cursor_string(in));)
		vec_push(&table->folders, name);
	for (const char *name; *(name = cursor_string(in));) {
		vec_push(&table->files, { .name = name, .folder = cursor_leb(in, false) });
		cursor_leb(in, false);
		cursor_leb(in, false);
	}
}

static bool read_header(struct program *program, struct line_table *table)
{
	const uint32_t length = cursor_u32(&program->in);
	program->is_64_bit = length == UINT32_MAX;
	program->in =
		cursor_split(&program->in, program->is_64_bit ? cursor_u64(&program->in) : length);
	const uint16_t version = cursor_u16(&program->in);
	cursor_take(&program->in, version >= 5 ? 2 : 0);
	struct cursor header = cursor_split(&program->in, read_offset(program, &program->in));
	program->instruction_size = cursor_u8(&header);
	cursor_take(&header, version >= 4 ? 2 : 1);
	program->line_base = (int8_t)cursor_u8(&header);
	program->line_range = cursor_u8(&header);
	program->first_special = cursor_u8(&header);
	program->operand_counts = cursor_take(&header, (uint64_t)program->first_special - 1);
	if (version >= 5) {
		read_entries(program, &header, table, false);
		read_entries(program, &header, table, true);
	} else {
		read_old_entries(&header, table);
	}
	return !header.overrun && program->line_range && version >= 2 && version <= 5;
}

static void end_sequence(struct line_table *table, size_t first, uint64_t end)
{
	/* The linker leaves the code that it dropped at address 0. */
	if (first == table->rows.len || !table->rows.at[first].address ||
	    table->rows.at[first].address >= end) {
		table->rows.len = first;
		return;
	}
	vec_push(&table->sequences,
		 { table->rows.at[first].address, end, (uint32_t)table->bounds.len });
	vec_push(&table->bounds, pair_of((uint32_t)first, (uint32_t)table->rows.len));
}

static inline void add_row(struct line_table *table, size_t first, struct line_row row)
{
	struct line_row *last = table->rows.len > first ? vec_last(&table->rows) : NULL;
	if (last && last->address == row.address)
		*last = row;
	else if (!last || last->line != row.line || last->file != row.file)
		vec_push(&table->rows, row);
}

static void run(struct program *program, struct line_table *table)
{
	const struct line_row initial = { 0, 1, 1 };
	struct cursor *in = &program->in;
	struct line_row row = initial;
	for (size_t first = 0; cursor_left(in);) {
		const uint8_t opcode = cursor_u8(in);
		if (opcode >= program->first_special) {
			const unsigned special = opcode - program->first_special;
			row.address += (uint64_t)(special / program->line_range) *
				       program->instruction_size;
			row.line += (uint32_t)program->line_base + special % program->line_range;
			add_row(table, first, row);
		} else if (opcode == 0) {
			struct cursor extended = cursor_split(in, cursor_leb(in, false));
			const uint8_t kind = cursor_u8(&extended);
			if (kind == DW_LNE_set_address)
				row.address = cursor_left(&extended) == 8 ? cursor_u64(&extended)
									  : cursor_u32(&extended);
			if (kind != DW_LNE_end_sequence)
				continue;
			end_sequence(table, first, row.address);
			first = table->rows.len;
			row = initial;
		} else if (opcode == DW_LNS_copy) {
			add_row(table, first, row);
		} else if (opcode == DW_LNS_advance_pc || opcode == DW_LNS_const_add_pc) {
			row.address +=
				program->instruction_size *
				(opcode == DW_LNS_advance_pc
					 ? cursor_leb(in, false)
					 : (255U - program->first_special) / program->line_range);
		} else if (opcode == DW_LNS_fixed_advance_pc) {
			row.address += cursor_u16(in);
		} else if (opcode == DW_LNS_advance_line) {
			row.line += (uint32_t)cursor_leb(in, true);
		} else if (opcode == DW_LNS_set_file) {
			row.file = (uint32_t)cursor_leb(in, false);
		} else {
			for (uint8_t count = program->operand_counts[opcode - 1]; count; count--)
				cursor_leb(in, false);
		}
	}
}

void line_table_read(struct line_table *table, const struct debug_sections *sections,
		     uint64_t offset, const char *unit_folder)
{
	struct program program = { .in = sections->line, .sections = sections };
	*table = (struct line_table){ .unit_folder = unit_folder ? unit_folder : "" };
	cursor_take(&program.in, offset);
	if (read_header(&program, table))
		run(&program, table);
	spans_sort(&table->sequences);
}

void line_table_cleanup(struct line_table *table)
{
	vec_free(&table->folders);
	vec_free(&table->files);
	vec_free(&table->rows);
	vec_free(&table->sequences);
	vec_free(&table->bounds);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	const uint32_t sequence = spans_find(&table->sequences, address);
	if (sequence == NO_ID)
		return NULL;
	const size_t first = table->bounds.at[sequence] >> 32,
		     end = (uint32_t)table->bounds.at[sequence];
	const struct line_row *rows = &table->rows.at[first];
	const size_t count = count_up_to(&rows->address, sizeof(*rows), end - first, address);
	return count ? &rows[count - 1] : rows;
}

const char *line_table_file(struct line_table *table, uint64_t number, struct pool *paths)
{
	if (number >= table->files.len || !*table->files.at[number].name)
		return NULL;
	struct line_file *file = &table->files.at[number];
	if (file->path)
		return file->path;
	const char *folder = file->name[0] != '/' && file->folder < table->folders.len
				     ? table->folders.at[file->folder]
				     : "";
	const char *base =
		file->name[0] == '/' || folder[0] == '/' || streq(folder, table->unit_folder)
			? ""
			: table->unit_folder;
	AUTO(heap)
	char *path = must_asprintf("%s%s%s%s%s", base, *base ? "/" : "", folder, *folder ? "/" : "",
				   file->name);
	return file->path = pool_str(paths, pool_add_str(paths, path));
}
