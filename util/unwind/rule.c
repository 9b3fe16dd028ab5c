#include "unwind/rule.h"

#include <dwarf.h>

struct derivation {
	struct rule_book *book;
	const struct arch *arch;
	const struct binary *binary;
	struct elf_file *code;
	struct rule *rule;
	bool is_exact;
};

void rule_book_cleanup(struct rule_book *book)
{
	vec_each(tables, &book->tables)
		dwarf_cfi_end(tables->eh_frame);
	vec_free(&book->tables);
	arena_cleanup(&book->arena);
}

static Dwarf_CFI *debug_frame_of(struct elf_file *file)
{
	const bool has_one = file && (elf_section(file, ".debug_frame", NULL) ||
				      elf_section(file, ".zdebug_frame", NULL));
	return has_one ? dwarf_getcfi(elf_dwarf(file)) : NULL;
}

/* The caller frees the result. */
static Dwarf_Frame *table_row(struct rule_book *book, const struct binary *binary, uint64_t vaddr)
{
	struct elf_file *code = book->source->code(book->source, binary);
	Dwarf_Frame *row = NULL;
	vec_cover(&book->tables, binary->id);
	struct unwind_tables *tables = &book->tables.at[binary->id];
	if (!tables->has_read_eh_frame)
		tables->eh_frame = dwarf_getcfi_elf(code->elf);
	tables->has_read_eh_frame = true;
	if (dwarf_cfi_addrframe(tables->eh_frame, vaddr, &row) == 0)
		return row;
	if (!tables->has_read_debug_frame && !(tables->debug_frame = debug_frame_of(code)))
		tables->debug_frame = debug_frame_of(book->source->debug(book->source, binary));
	tables->has_read_debug_frame = true;
	return dwarf_cfi_addrframe(tables->debug_frame, vaddr, &row) == 0 ? row : NULL;
}

bool rule_book_covers(struct rule_book *book, const struct binary *binary, uint64_t vaddr)
{
	AUTO(heap) Dwarf_Frame *row = table_row(book, binary, vaddr);
	return row != NULL;
}

bool rule_book_is_exec(struct rule_book *book, const struct binary *binary, uint64_t vaddr)
{
	struct elf_file *code = book->source->code(book->source, binary);
	const struct symbol *function = code ? elf_symbol_at(code, code, vaddr) : NULL;
	return function && (streq(function->name, "execve") || streq(function->name, "execveat"));
}

static const struct expression *keep_expression(const struct derivation *job,
						const Dwarf_Op *operations, size_t count)
{
	const struct expression expression = {
		arena_copy(&job->book->arena, operations, count * sizeof(*operations)), count
	};
	return arena_copy(&job->book->arena, &expression, sizeof(expression));
}

static void keep_recipes(const struct derivation *job, const struct recipe *recipes, size_t count)
{
	struct rule *rule = job->rule;
	struct recipe *kept = arena_alloc(&job->book->arena, count * sizeof(*recipes));
	for (size_t i = 0, last = count; i < count; i++) {
		const uint8_t number = recipes[i].number;
		const bool is_essential = rule->is_signal_frame ||
					  number == rule->return_register ||
					  number == job->arch->fp;
		kept[is_essential ? rule->essential_count++ : --last] = recipes[i];
		rule->replaced |= UINT64_C(1) << number;
	}
	rule->kind = RULE_TABLE;
	rule->recipes = kept;
	rule->recipe_count = (uint8_t)count;
}

static bool fits_offset(Dwarf_Word value)
{
	return (int64_t)value == (int32_t)value;
}

static void rule_from_row(const struct derivation *job, Dwarf_Frame *row)
{
	struct rule *rule = job->rule;
	Dwarf_Op scratch[3], *ops;
	size_t count, recipe_count = 0;
	const int return_register = dwarf_frame_info(row, NULL, NULL, &rule->is_signal_frame);
	if (return_register < 0 || return_register >= job->arch->register_count ||
	    dwarf_frame_cfa(row, &ops, &count) != 0 || !count)
		return;
	rule->return_register = (uint8_t)return_register;
	if (count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number < MOST_REGISTERS &&
	    fits_offset(ops[0].number2))
		rule->cfa = (struct recipe){ .number = (uint8_t)ops[0].number,
					     .offset = (int32_t)ops[0].number2 };
	else
		rule->cfa.expression = keep_expression(job, ops, count);

	struct recipe recipes[MOST_REGISTERS];
	for (uint8_t number = 0; number < job->arch->register_count; number++) {
		if (number == job->arch->sp && !rule->is_signal_frame)
			continue;
		if (dwarf_frame_register(row, number, scratch, &ops, &count) != 0)
			return;
		if (!count && ops && number == return_register) {
			rule->kind = RULE_OUTERMOST;
			return;
		}
		if (!count)
			continue;
		struct recipe *recipe = &recipes[recipe_count++];
		*recipe = (struct recipe){ .number = number };
		if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
		    ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number))
			recipe->offset = (int32_t)ops[1].number;
		else
			recipe->expression = keep_expression(job, ops, count);
	}
	keep_recipes(job, recipes, recipe_count);
}

/* The state on entry to a function, with `pushed` more words on the stack. */
static void rule_as_on_entry(const struct derivation *job, unsigned pushed)
{
	const struct arch *arch = job->arch;
	const struct recipe on_stack = { .number = arch->pc, .offset = -arch->word_size };
	job->rule->cfa = (struct recipe){ .number = arch->sp,
					  .offset = (int32_t)((pushed + !arch->has_link_register) *
							      arch->word_size) };
	job->rule->return_register = arch->has_link_register ? arch->link_register : arch->pc;
	keep_recipes(job, &on_stack, !arch->has_link_register);
}

static bool rule_from_go(const struct derivation *job, uint64_t inside)
{
	const struct arch *arch = job->arch;
	struct go_frame frame;
	vec_cover(&job->book->tables, job->binary->id);
	struct unwind_tables *tables = &job->book->tables.at[job->binary->id];
	if (!tables->has_read_go)
		tables->go = go_table_of(job->code);
	tables->has_read_go = true;
	if (!go_frame_at(&tables->go, inside, &frame))
		return false;
	if (frame.is_first || frame.switches_stacks) {
		job->rule->kind = frame.is_first ? RULE_OUTERMOST : RULE_SWITCH;
		return true;
	}
	rule_as_on_entry(job, frame.size / arch->word_size);
	/* The link register is saved at the bottom of a frame. */
	if (arch->has_link_register && frame.size)
		keep_recipes(job,
			     &(struct recipe){ .number = arch->link_register,
					       .offset = -(int32_t)frame.size },
			     1);
	job->rule->replaced = UINT64_MAX; /* Go keeps no register for its caller */
	job->rule->replaced ^= (uint64_t)(arch->has_link_register && !frame.size)
			       << arch->link_register;
	return true;
}

static void rule_for_signal_context(const struct derivation *job, int32_t context_offset)
{
	const struct arch *arch = job->arch;
	struct recipe recipes[MOST_REGISTERS];
	for (uint8_t number = 0; number < arch->register_count; number++)
		recipes[number] =
			(struct recipe){ .number = number,
					 .offset = context_offset +
						   arch->context_slots[number] * arch->word_size };
	job->rule->cfa = (struct recipe){ .number = arch->sp };
	job->rule->return_register = arch->pc;
	job->rule->is_signal_frame = true;
	keep_recipes(job, recipes, arch->register_count);
}

static struct cursor read_code(const struct derivation *job, uint64_t vaddr, uint8_t *bytes,
			       size_t size)
{
	return cursor_over(bytes, elf_read(job->code, vaddr, bytes, size), false);
}

/* Up to `size` bytes that end at `vaddr`, without leaving its segment. */
static struct cursor read_code_before(const struct derivation *job, uint64_t vaddr, uint8_t *bytes,
				      size_t size)
{
	while (size && elf_read(job->code, vaddr - size, bytes, size) != size)
		size--;
	return cursor_over(bytes, size, false);
}

static bool rule_from_trampoline(const struct derivation *job, const struct trampoline *trampoline)
{
	const size_t slack = job->is_exact ? trampoline->size : 0;
	uint8_t bytes[32];
	const struct cursor code =
		read_code(job, job->rule->vaddr - slack, bytes, slack + trampoline->size);
	const uint8_t *found = trampoline->size ? memmem(code.at, cursor_left(&code),
							 trampoline->code, trampoline->size)
						: NULL;
	if (!found)
		return false;
	/* Just past its end is where the kernel sees it during the system call, unless a function
	 * starts there. */
	const size_t executed = slack - (size_t)(found - code.at);
	if (executed == trampoline->size &&
	    rule_book_covers(job->book, job->binary, job->rule->vaddr))
		return false;
	rule_for_signal_context(job,
				trampoline->context_offset - (executed ? trampoline->popped : 0));
	return true;
}

static bool find_function(const struct derivation *job, uint64_t vaddr)
{
	/* glibc ends the table of clone() just before the system call, since the child's would be
	 * wrong. */
	enum { CLONE_TAIL = 8 };
	struct elf_file *debug = job->code->has_symtab
					 ? NULL
					 : job->book->source->debug(job->book->source, job->binary);
	const struct symbol *function = elf_symbol_at(debug ? debug : job->code, job->code, vaddr);
	if (!function) {
		function = symtab_before(elf_functions(job->code), vaddr);
		uint8_t bytes[2];
		if (!function || vaddr - function->start >= function->size + CLONE_TAIL ||
		    elf_read(job->code, function->start + function->size, bytes, 2) != 2 ||
		    memcmp(bytes, "\x0f\x05", 2) != 0)
			return false;
	}
	/* The cold part of a function is entered by a jump, with its frame already built. */
	if (function->name && strstr(function->name, ".cold"))
		return false;
	job->rule->function_start = function->start;
	return true;
}

/* The dynamic loader starts in a few instructions that have no table. */
static bool is_entry_code(const struct derivation *job, uint64_t vaddr)
{
	enum { LONGEST_ENTRY_CODE = 128 };
	const uint64_t entry = job->code->entry;
	if (!entry || vaddr - entry >= LONGEST_ENTRY_CODE)
		return false;
	const struct symbol *described = symtab_before(elf_functions(job->code), vaddr),
			    *named = symtab_find(elf_symbols(job->code), vaddr);
	return (!described || described->start < entry) &&
	       (!named || named->start <= entry || streq(named->name, "_dl_start_user"));
}

static void rule_from_code(const struct derivation *job, uint64_t inside)
{
	const size_t longest_scan = 64 * KIB;
	struct rule *rule = job->rule;
	uint8_t bytes[16];
	uint64_t plt_start;
	if (job->is_exact && elf_in_plt(job->code, inside, &plt_start)) {
		const uint64_t stub = inside - (inside - plt_start) % 16;
		rule_as_on_entry(job, job->arch->plt_depth(read_code(job, stub, bytes, 16),
							   inside - stub, stub == plt_start));
		return;
	}
	if (is_entry_code(job, inside)) {
		rule->kind = RULE_OUTERMOST;
		return;
	}
	if (job->is_exact && job->arch->is_return(read_code(job, inside, bytes, 4))) {
		rule_as_on_entry(job, 0);
		return;
	}
	rule->kind = RULE_INFERRED;
	rule->knows_function = find_function(job, inside);
	if (rule->knows_function) {
		const size_t size = MIN(rule->vaddr - rule->function_start, longest_scan);
		AUTO(heap) uint8_t *executed = must_malloc(size);
		rule->prologue = job->arch->read_prologue(
			read_code(job, rule->function_start, executed, size));
	}
}

const struct rule *rule_derive(struct rule_book *book, const struct arch *arch,
			       const struct binary *binary, uint64_t place, bool is_exact)
{
	struct rule *rule = arena_alloc(&book->arena, sizeof(*rule));
	*rule = (struct rule){ .is_generated = binary->kind == BINARY_ANONYMOUS };
	if (rule->is_generated) {
		rule->kind = RULE_INFERRED;
		return rule;
	}
	const struct derivation job = { book,	arch,
					binary, book->source->code(book->source, binary),
					rule,	is_exact };
	uint64_t inside, plt_start;
	rule->kind = job.code ? RULE_NONE : RULE_NO_FILE;
	if (!job.code || job.code->machine != arch->elf_machine ||
	    !elf_vaddr_of(job.code, place - !is_exact, &inside))
		return rule;
	rule->vaddr = inside + !is_exact;
	if (!is_exact) {
		uint8_t bytes[8];
		rule->call = arch->read_call(
			read_code_before(&job, rule->vaddr, bytes, sizeof(bytes)), rule->vaddr);
		if (rule->call.kind == CALL_DIRECT &&
		    elf_in_plt(job.code, rule->call.target, &plt_start))
			rule->call.kind = CALL_INDIRECT;
	}
	array_each(trampoline, arch->trampolines)
		if (rule_from_trampoline(&job, trampoline))
			return rule;
	if (rule_from_go(&job, inside))
		return rule;
	AUTO(heap) Dwarf_Frame *row = table_row(book, binary, inside);
	if (row)
		rule_from_row(&job, row);
	else
		rule_from_code(&job, inside);
	return rule;
}
