/* The operations that unwind tables use. libdw parses expressions, but runs them only on a live
 * process. */
#include <dwarf.h>

#include "unwind/frame.h"

enum { DEEPEST_EXPRESSION = 16 };

static bool combine(uint8_t operation, uint64_t a, uint64_t b, uint64_t *result)
{
	const int64_t left = (int64_t)a, right = (int64_t)b;
	switch (operation) {
	case DW_OP_plus:
		*result = a + b;
		return true;
	case DW_OP_minus:
		*result = a - b;
		return true;
	case DW_OP_mul:
		*result = a * b;
		return true;
	case DW_OP_and:
		*result = a & b;
		return true;
	case DW_OP_or:
		*result = a | b;
		return true;
	case DW_OP_shl:
		*result = a << (b & 63);
		return true;
	case DW_OP_shr:
		*result = a >> (b & 63);
		return true;
	case DW_OP_ge:
		*result = left >= right;
		return true;
	case DW_OP_gt:
		*result = left > right;
		return true;
	case DW_OP_le:
		*result = left <= right;
		return true;
	case DW_OP_lt:
		*result = left < right;
		return true;
	case DW_OP_eq:
		*result = a == b;
		return true;
	case DW_OP_ne:
		*result = a != b;
		return true;
	default:
		return false;
	}
}

static bool read_register(const struct frame *frame, uint64_t number, uint64_t addend,
			  uint64_t *value)
{
	if (!frame_knows(frame, number))
		return false;
	*value = frame->registers[number] + addend;
	return true;
}

bool expression_evaluate(struct expression expression, const struct frame *frame, uint64_t cfa,
			 struct stack_copy *stack, uint64_t *result, bool *is_value)
{
	uint64_t values[DEEPEST_EXPRESSION] = { 0 };
	size_t depth = 0;
	bool ok = true;
	*is_value = false;
	for (size_t i = 0; ok && i < expression.count; i++) {
		const Dwarf_Op *op = &expression.operations[i];
		const uint8_t atom = op->atom;
		if (depth == DEEPEST_EXPRESSION)
			return false;
		if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
			values[depth++] = atom - DW_OP_lit0;
		} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
			values[depth++] = op->number;
		} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
			ok = read_register(frame, atom - DW_OP_breg0, op->number, &values[depth++]);
		} else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
			*is_value = atom == DW_OP_regx;
			ok = read_register(frame, op->number, *is_value ? 0 : op->number2,
					   &values[depth++]);
		} else if (atom == DW_OP_call_frame_cfa) {
			values[depth++] = cfa;
		} else if (depth == 0) {
			return false;
		} else if (atom == DW_OP_stack_value) {
			*is_value = true;
		} else if (atom == DW_OP_plus_uconst) {
			values[depth - 1] += op->number;
		} else if (atom == DW_OP_deref) {
			ok = stack_load(stack, values[depth - 1], &values[depth - 1]);
		} else if (atom == DW_OP_dup) {
			values[depth] = values[depth - 1];
			depth++;
		} else if (atom == DW_OP_drop) {
			depth--;
		} else {
			depth--;
			ok = depth &&
			     combine(atom, values[depth - 1], values[depth], &values[depth - 1]);
		}
	}
	if (!ok || !depth)
		return false;
	*result = stack->word_size == 8 ? values[depth - 1] : (uint32_t)values[depth - 1];
	return true;
}
