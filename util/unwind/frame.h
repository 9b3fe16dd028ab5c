/* One frame's registers, the copied stack, and DWARF expressions over both. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/arch.h"

struct frame {
	uint64_t registers[MOST_REGISTERS];
	uint64_t known; /* a bit for each register */
};

struct stack_copy {
	const uint8_t *bytes;
	uint64_t base; /* the address of the first byte */
	size_t size;
	uint8_t word_size;
	bool ran_out; /* a read went past its end */
};

struct expression {
	const Dwarf_Op *operations;
	size_t count;
};

static inline bool frame_knows(const struct frame *frame, uint64_t number)
{
	return number < MOST_REGISTERS && frame->known >> number & 1;
}

static inline void frame_set(struct frame *frame, unsigned number, uint64_t value)
{
	frame->registers[number] = value;
	frame->known |= UINT64_C(1) << number;
}

static inline bool stack_load(struct stack_copy *stack, uint64_t address, uint64_t *value)
{
	struct cursor in = cursor_over(stack->bytes, stack->size, false);
	cursor_take(&in, address - stack->base);
	*value = stack->word_size == 8 ? cursor_u64(&in) : cursor_u32(&in);
	stack->ran_out |= in.overrun && address >= stack->base;
	return !in.overrun;
}

/* `is_value` tells whether the result is the value itself, or the address that holds it. */
bool expression_evaluate(struct expression expression, const struct frame *frame, uint64_t cfa,
			 struct stack_copy *stack, uint64_t *result, bool *is_value);
