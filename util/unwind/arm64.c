#include <elf.h>

#include "unwind/arch.h"

static bool is_direct_call(uint32_t instruction)
{
	return instruction >> 26 == 0x25;
}

/* blr, and its forms that authenticate the target */
static bool is_indirect_call(uint32_t instruction)
{
	return (instruction & 0xfefff000) == 0xd63f0000;
}

static struct call_site read_call(struct cursor code, uint64_t return_address)
{
	cursor_take(&code, cursor_left(&code) - 4);
	const uint32_t instruction = cursor_u32(&code);
	const uint64_t words = (uint64_t)((instruction & 0x3ffffff) ^ 0x2000000) - 0x2000000;
	if (is_direct_call(instruction))
		return (struct call_site){ CALL_DIRECT, return_address - 4 + words * 4 };
	return (struct call_site){ is_indirect_call(instruction) ? CALL_INDIRECT : CALL_NONE, 0 };
}

static struct prologue read_prologue(struct cursor code)
{
	struct prologue prologue = { 0 };
	while (cursor_left(&code) >= 4) {
		const uint32_t instruction = cursor_u32(&code);
		/* add x29, sp, #n; Go has sub x29, sp, #8 */
		prologue.sets_frame_pointer |= (instruction & 0xbfc003ff) == 0x910003fd;
		/* sub sp, sp, #n or a register; a store of a pair or one register with write-back
		 */
		prologue.moves_stack_pointer |= (instruction & 0xff8003ff) == 0xd10003ff ||
						(instruction & 0xffe003ff) == 0xcb2003ff ||
						(instruction & 0x3bc003e0) == 0x298003e0 ||
						(instruction & 0x3be00fe0) == 0x38000fe0;
		prologue.spoils_link_register |=
			is_direct_call(instruction) || is_indirect_call(instruction);
	}
	return prologue;
}

static bool is_return(struct cursor code)
{
	return cursor_u32(&code) == 0xd65f03c0;
}

/* Only the header pushes anything: stp x16, x30, [sp, #-16]! */
static unsigned plt_depth(struct cursor code, size_t executed, bool is_first_entry)
{
	(void)is_first_entry;
	for (size_t at = 0; at < executed; at += 4)
		if (cursor_u32(&code) == 0xa9bf7bf0)
			return 2;
	return 0;
}

/* x0 to x30, sp, pc: DWARF, samples and signal contexts all keep this order. */
static const uint8_t in_order[] = { 0,	1,  2,	3,  4,	5,  6,	7,  8,	9,  10,
				    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				    22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

const struct arch arch_arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.register_count = 33,
	.sp = 31,
	.fp = 29,
	.pc = 32,
	.has_link_register = true,
	.link_register = 30,
	.callee_saved = UINT64_C(0x7ff) << 19,
	.sampled_as = in_order,
	/* mov x8, #139; svc #0. Before the context: siginfo, the head of ucontext, the fault
	   address. */
	.trampolines = { { "\x68\x11\x80\xd2\x01\0\0\xd4", 8, 0, 128 + 176 + 8 } },
	.context_slots = in_order,
	.read_call = read_call,
	.read_prologue = read_prologue,
	.is_return = is_return,
	.plt_depth = plt_depth,
};
