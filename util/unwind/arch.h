/* What the unwinder needs to know about one instruction set. Registers go by their DWARF numbers.
 */
#pragma once

#include "base/cursor.h"

enum { MOST_REGISTERS = 33 };

enum call_kind {
	CALL_UNKNOWN, /* the code cannot be read */
	CALL_NONE,    /* no call ends here, so this is no return address */
	CALL_DIRECT,
	CALL_INDIRECT,
};

struct call_site {
	enum call_kind kind;
	uint64_t target;
};

/* What a function's code shows it to have done, between its start and some later place. */
struct prologue {
	bool sets_frame_pointer;
	bool moves_stack_pointer;
	bool spoils_link_register;
};

/* The code that a signal handler returns to. */
struct trampoline {
	const char *code;
	uint8_t size;
	uint8_t popped;		 /* bytes, by its first instruction */
	uint16_t context_offset; /* of the saved registers, from the stack pointer on entry */
};

struct arch {
	uint16_t elf_machine;
	uint8_t word_size, register_count;
	uint8_t sp, fp, pc;
	bool has_link_register;
	uint8_t link_register;
	uint64_t callee_saved;
	/* For each register, its bit in a sample's mask. */
	const uint8_t *sampled_as;

	struct trampoline trampolines[2];
	/* For each register, its slot in a signal's context. */
	const uint8_t *context_slots;

	/* `code` ends at the return address. */
	struct call_site (*read_call)(struct cursor code, uint64_t return_address);
	struct prologue (*read_prologue)(struct cursor code);
	bool (*is_return)(struct cursor code);
	/* Words pushed since a PLT stub was called. `code` runs from the stub's 16-byte boundary.
	 */
	unsigned (*plt_depth)(struct cursor code, size_t executed, bool is_first_entry);
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* By the recording's architecture and a sample's register ABI. NULL when tprof cannot unwind it. */
const struct arch *arch_of(const char *machine_name, uint64_t registers_abi);
/* The registers to sample. */
uint64_t arch_sample_mask(const struct arch *arch);
