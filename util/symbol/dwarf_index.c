#include "symbol/dwarf_index.h"

#include <dwarf.h>

#include "symbol/line_table.h"
#include "symbol/unpacked.h"

enum { DEEPEST_NESTING = 500 };

struct inlined_call {
	Dwarf_Die die;
	uint32_t parent;
	const char *name;
};

struct function {
	Dwarf_Die die;
	bool was_read;
	VEC(struct inlined_call) calls;
	span_vec ranges; /* of those calls, outer ones first */
};

enum search_depth { NOT_SEARCHED, SEARCHED_NAMESPACES, SEARCHED_ALL };

struct unit {
	Dwarf_Die die;
	enum search_depth searched;
	VEC(struct function) functions;
	span_vec function_spans;
	bool has_lines;
	struct line_table lines;
};

struct dwarf_index {
	struct debug_sections sections, shared;
	VEC(struct unit) units;
	struct idmap unit_by_offset;
	span_vec unit_spans;
	bool has_all_units;
	struct pool paths;
};

static bool add_spans(Dwarf_Die *die, size_t index, span_vec *spans)
{
	const size_t before = spans->len;
	Dwarf_Addr base, start, end;
	/* The linker leaves the code that it dropped at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			vec_push(spans, { start, end, (uint32_t)index });
	return spans->len > before;
}

static void add_listed_units(struct dwarf_index *index)
{
	Dwarf_Aranges *list;
	size_t count = 0;
	dwarf_getaranges(index->sections.dwarf, &list, &count);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		Dwarf_Die die;
		if (dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &offset) != 0 ||
		    !start || !size || !dwarf_offdie(index->sections.dwarf, offset, &die))
			continue;
		const uint32_t unit =
			idmap_intern(&index->unit_by_offset, offset, 0, index->units.len);
		if (unit == index->units.len)
			vec_push(&index->units, { .die = die });
		vec_push(&index->unit_spans, { start, start + size, unit });
	}
	spans_sort(&index->unit_spans);
}

/* Not every compiler lists its units in .debug_aranges. Asking each one takes far longer. */
static void add_other_units(struct dwarf_index *index)
{
	Dwarf_Die die;
	uint8_t type;
	index->has_all_units = true;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(index->sections.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    idmap_get(&index->unit_by_offset, dwarf_dieoffset(&die), 0) == NO_ID &&
		    add_spans(&die, index->units.len, &index->unit_spans))
			vec_push(&index->units, { .die = die });
	spans_sort(&index->unit_spans);
}

static struct unit *unit_at(struct dwarf_index *index, uint64_t vaddr)
{
	uint32_t found;
	while ((found = spans_find(&index->unit_spans, vaddr)) == NO_ID && !index->has_all_units)
		add_other_units(index);
	return found == NO_ID ? NULL : &index->units.at[found];
}

struct dwarf_index *dwarf_index_create(struct elf_file *file, struct elf_file *shared,
				       const char *cache)
{
	struct dwarf_index *index = NEW(struct dwarf_index);
	debug_sections_open_cached(&index->sections, file, cache);
	if (shared)
		debug_sections_open_cached(&index->shared, shared, cache);
	if (index->sections.dwarf && index->shared.dwarf)
		dwarf_setalt(index->sections.dwarf, index->shared.dwarf);
	add_listed_units(index);
	dwarf_index_trim(index);
	return index;
}

void dwarf_index_trim(const struct dwarf_index *index)
{
	mapped_file_trim(&index->sections.saved);
	mapped_file_trim(&index->shared.saved);
}

static void forget_functions(struct unit *unit)
{
	vec_each(function, &unit->functions) {
		vec_free(&function->calls);
		vec_free(&function->ranges);
	}
	vec_free(&unit->functions);
	vec_free(&unit->function_spans);
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	vec_each(unit, &index->units) {
		forget_functions(unit);
		line_table_cleanup(&unit->lines);
	}
	vec_free(&index->units);
	idmap_cleanup(&index->unit_by_offset);
	vec_free(&index->unit_spans);
	pool_cleanup(&index->paths);
	debug_sections_cleanup(&index->sections);
	debug_sections_cleanup(&index->shared);
	free(index);
}

static bool may_hold_functions(int tag, enum search_depth depth)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       (depth == SEARCHED_ALL &&
		(tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
		 tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
		 tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type));
}

static void find_functions(struct unit *unit, Dwarf_Die *parent, unsigned nesting)
{
	Dwarf_Die die;
	for (int more = nesting < DEEPEST_NESTING ? dwarf_child(parent, &die) : 1; more == 0;
	     more = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)) &&
		    add_spans(&die, unit->functions.len, &unit->function_spans))
			vec_push(&unit->functions, { .die = die });
		if (may_hold_functions(tag, unit->searched))
			find_functions(unit, &die, nesting + 1);
	}
}

/* Nearly all code is outside types and other functions, so those are searched only after a miss. */
static struct function *function_at(struct unit *unit, uint64_t vaddr)
{
	uint32_t found;
	while ((found = spans_find(&unit->function_spans, vaddr)) == NO_ID &&
	       unit->searched != SEARCHED_ALL) {
		Dwarf_Die split = { 0 };
		uint8_t type = 0;
		dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
		forget_functions(unit);
		unit->searched++;
		find_functions(unit, type == DW_UT_skeleton && split.addr ? &split : &unit->die, 0);
		spans_sort(&unit->function_spans);
	}
	return found == NO_ID ? NULL : &unit->functions.at[found];
}

static void find_calls(struct function *function, Dwarf_Die *scope, uint32_t parent,
		       unsigned nesting)
{
	Dwarf_Die die;
	for (int more = nesting < DEEPEST_NESTING ? dwarf_child(scope, &die) : 1; more == 0;
	     more = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);
		if (tag == DW_TAG_inlined_subroutine &&
		    add_spans(&die, function->calls.len, &function->ranges)) {
			vec_push(&function->calls, { die, parent, NULL });
			find_calls(function, &die, (uint32_t)function->calls.len - 1, nesting + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			find_calls(function, &die, parent, nesting + 1);
		}
	}
}

static uint32_t innermost_call(struct function *function, uint64_t vaddr)
{
	uint32_t innermost = NO_ID;
	if (!function->was_read)
		find_calls(function, &function->die, NO_ID, 0);
	function->was_read = true;
	vec_each(range, &function->ranges)
		if (vaddr >= range->start && vaddr < range->end &&
		    function->calls.at[range->index].parent == innermost)
			innermost = range->index;
	return innermost;
}

static const char *name_of(Dwarf_Die *die)
{
	static const unsigned kinds[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;
	array_each(kind, kinds) {
		const char *name = dwarf_formstring(dwarf_attr_integrate(die, *kind, &attribute));
		if (name)
			return name;
	}
	return NULL;
}

static uint64_t number_of(Dwarf_Die *die, unsigned kind, uint64_t absent)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, kind, &attribute), &value) == 0 ? value : absent;
}

static struct source_frame line_at(struct dwarf_index *index, struct unit *unit, uint64_t vaddr)
{
	Dwarf_Attribute attribute;
	if (!unit->has_lines)
		line_table_read(
			&unit->lines, &index->sections,
			number_of(&unit->die, DW_AT_stmt_list, UINT64_MAX),
			dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute)));
	unit->has_lines = true;
	const struct line_row *row = line_table_find(&unit->lines, vaddr);
	return row ? (struct source_frame){ NULL,
					    line_table_file(&unit->lines, row->file, &index->paths),
					    row->line }
		   : (struct source_frame){ 0 };
}

void dwarf_index_trace(struct dwarf_index *index, uint64_t vaddr, bool wants_inlines,
		       bool wants_lines, source_frame_vec *frames)
{
	struct unit *unit = unit_at(index, vaddr);
	struct source_frame frame =
		unit && wants_lines ? line_at(index, unit, vaddr) : (struct source_frame){ 0 };
	struct function *function = unit && wants_inlines ? function_at(unit, vaddr) : NULL;
	for (uint32_t at = function ? innermost_call(function, vaddr) : NO_ID; at != NO_ID;
	     at = function->calls.at[at].parent) {
		struct inlined_call *call = &function->calls.at[at];
		frame.name = call->name = call->name ? call->name : name_of(&call->die);
		if (frame.name)
			vec_push(frames, frame);
		frame.name = NULL;
		if (!wants_lines)
			continue;
		frame.file = line_table_file(&unit->lines,
					     number_of(&call->die, DW_AT_call_file, UINT64_MAX),
					     &index->paths);
		frame.line = (uint32_t)number_of(&call->die, DW_AT_call_line, 0);
	}
	vec_push(frames, frame);
}
