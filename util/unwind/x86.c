/* x86-64, and the 32-bit processes that run on it. */
#include <elf.h>

#include "unwind/arch.h"

/* The length of `call *operand` with this ModRM byte and what follows it, or 0. */
static size_t indirect_call_length(const uint8_t *code, size_t available)
{
	if (code[0] != 0xff || (code[1] & 0x38) != 0x10)
		return 0;
	const unsigned mode = code[1] >> 6, base = code[1] & 7;
	if (mode == 3)
		return 2;
	const bool has_index = base == 4;
	const bool is_absolute =
		mode == 0 && (base == 5 || (has_index && available > 2 && (code[2] & 7) == 5));
	return 2U + has_index + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static struct call_site read_call(struct cursor code, uint64_t return_address)
{
	const size_t size = cursor_left(&code);
	if (size >= 5 && code.end[-5] == 0xe8) {
		struct cursor operand = cursor_over(code.end - 4, 4, false);
		return (struct call_site){ CALL_DIRECT,
					   return_address + (uint64_t)cursor_i32(&operand) };
	}
	for (size_t length = 2; length <= MIN(size, 7); length++)
		if (indirect_call_length(code.end - length, length) == length)
			return (struct call_site){ CALL_INDIRECT, 0 };
	return (struct call_site){ CALL_NONE, 0 };
}

static const uint8_t *find(struct cursor code, const char *bytes)
{
	return memmem(code.at, cursor_left(&code), bytes, strlen(bytes));
}

/* Whether `mov sp, bp` in this encoding comes shortly after a `push bp`. */
static bool finds_frame_setup(struct cursor code, const char *move)
{
	enum { FURTHEST_PUSH = 32 };
	const uint8_t *found = find(code, move);
	const size_t before = found ? MIN((size_t)(found - code.at), FURTHEST_PUSH) : 0;
	return found && memchr(found - before, 0x55, before);
}

static struct prologue read_prologue_64(struct cursor code)
{
	return (struct prologue){ finds_frame_setup(code, "\x48\x89\xe5") ||
					  finds_frame_setup(code, "\x48\x8b\xec"),
				  find(code, "\x48\x83\xec") || find(code, "\x48\x81\xec") ||
					  find(code, "\x48\x83\xe4") ||
					  find(code, "\x48\x83\xc4\x80"),
				  false };
}

static struct prologue read_prologue_32(struct cursor code)
{
	return (struct prologue){ finds_frame_setup(code, "\x89\xe5"),
				  find(code, "\x83\xec") || find(code, "\x81\xec") ||
					  find(code, "\x83\xe4"),
				  false };
}

static bool is_return(struct cursor code)
{
	return cursor_u8(&code) == 0xc3;
}

static unsigned plt_depth(struct cursor code, size_t executed, bool is_first_entry)
{
	static const struct {
		const char *opcode;
		uint8_t length, pushes;
	} instructions[] = {
		{ "\xf3\x0f\x1e", 4, 0 }, /* endbr */
		{ "\xff\x25", 6, 0 },	  /* jmp *slot */
		{ "\xff\xa3", 6, 0 },	  /* jmp *slot(%ebx) */
		{ "\xf2\xff\x25", 7, 0 }, /* bnd jmp *slot */
		{ "\x68", 5, 1 },	  /* push $index */
		{ "\x41\x53", 2, 1 },	  /* push %r11 */
		{ "\xff\x35", 6, 1 },	  /* push link_map */
		{ "\xff\xb3", 6, 1 },	  /* push link_map(%ebx) */
	};
	/* A header that starts with the link map was entered with the index already pushed. */
	unsigned depth = is_first_entry && cursor_left(&code) >= 2 && code.at[0] == 0xff &&
			 (code.at[1] == 0x35 || code.at[1] == 0xb3);
	for (size_t at = 0, before = 1;
	     at < executed && at != before && at + 3 <= cursor_left(&code);) {
		before = at;
		array_each(instruction, instructions) {
			if (memcmp(code.at + at, instruction->opcode,
				   strlen(instruction->opcode)) == 0) {
				at += instruction->length;
				depth += instruction->pushes;
				break;
			}
		}
	}
	return depth;
}

/* ax, dx, cx, bx, si, di, bp, sp, r8 to r15, ip */
const struct arch arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.register_count = 17,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.callee_saved = 1 << 3 | 1 << 6 | 0xf << 12,
	.sampled_as =
		(const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	/* mov $15, %rax; syscall */
	.trampolines = { { "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, 0, 40 } },
	.context_slots =
		(const uint8_t[]){ 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 },
	.read_call = read_call,
	.read_prologue = read_prologue_64,
	.is_return = is_return,
	.plt_depth = plt_depth,
};

/* ax, cx, dx, bx, sp, bp, si, di, ip */
const struct arch arch_i386 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.register_count = 9,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.callee_saved = 1 << 3 | 7 << 5,
	.sampled_as = (const uint8_t[]){ 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	.trampolines = {
		/* mov $173, %eax; int $0x80. Before the context: three arguments, siginfo, the head of ucontext. */
		{ "\xb8\xad\0\0\0\xcd\x80", 7, 0, 12 + 128 + 20 },
		/* pop %eax; mov $119, %eax; int $0x80 */
		{ "\x58\xb8\x77\0\0\0\xcd\x80", 8, 4, 4 },
	},
	.context_slots = (const uint8_t[]){ 11, 10, 9, 8, 7, 6, 5, 4, 14 },
	.read_call = read_call,
	.read_prologue = read_prologue_32,
	.is_return = is_return,
	.plt_depth = plt_depth,
};
