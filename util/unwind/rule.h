/* How to leave the frame at one address, worked out once from its binary. */
#pragma once

#include "elf/go.h"
#include "machine/binary.h"
#include "unwind/frame.h"

/* Gives the unwinder a binary's files. Embed it. Calls never overlap. Either may return NULL. */
struct code_source {
	struct elf_file *(*code)(struct code_source *source, const struct binary *binary);
	struct elf_file *(*debug)(struct code_source *source, const struct binary *binary);
};

enum rule_kind {
	RULE_NONE,	/* its table makes no sense, or the place is not in the binary */
	RULE_NO_FILE,	/* the binary cannot be read */
	RULE_TABLE,	/* follow `cfa` and `recipes` */
	RULE_OUTERMOST, /* the thread's first frame */
	RULE_SWITCH,	/* its caller is on another stack */
	RULE_INFERRED,	/* no table covers it, so a caller counts only if the code bears it out */
};

/* Where the caller's value of a register is: at cfa + offset, unless there is an expression. */
struct recipe {
	uint8_t number;
	int32_t offset;
	const struct expression *expression;
};

struct rule {
	enum rule_kind kind;

	bool is_signal_frame;
	uint8_t return_register;
	struct recipe cfa; /* register `number` plus `offset`, unless there is an expression */
	const struct recipe *recipes;
	uint8_t recipe_count;
	uint8_t essential_count; /* the first recipes, for the return address and the frame pointer
				  */
	uint64_t replaced;	 /* the registers that have recipes */

	uint64_t vaddr;
	struct call_site call; /* the one that returns here */
	bool is_generated;     /* by a JIT */
	bool knows_function;
	uint64_t function_start;
	struct prologue prologue;
};

struct unwind_tables {
	bool has_read_go, has_read_eh_frame, has_read_debug_frame;
	struct go_table go;
	Dwarf_CFI *eh_frame, *debug_frame;
};

/* For one thread at a time. Set `source` in a zeroed one. */
struct rule_book {
	struct code_source *source;
	VEC(struct unwind_tables) tables;
	struct arena arena;
};

/* `is_exact` is false when `place` is a return address, and so belongs to the instruction before
 * it. */
const struct rule *rule_derive(struct rule_book *book, const struct arch *arch,
			       const struct binary *binary, uint64_t place, bool is_exact);
/* Whether an unwind table covers `vaddr`. */
bool rule_book_covers(struct rule_book *book, const struct binary *binary, uint64_t vaddr);
bool rule_book_is_exec(struct rule_book *book, const struct binary *binary, uint64_t vaddr);
/* Call before the binaries' files are closed. */
void rule_book_cleanup(struct rule_book *book);
