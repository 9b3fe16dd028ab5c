/* A function's instructions and their source lines, through Capstone. */
#pragma once
#include "profile/annotation.h"

/* Fills in the function, of which `place` is `offset` bytes from the start. After an error its
 * addresses count from 0. */
MUST_USE struct error *disassemble(struct resolver *resolver, struct annotated_function *function,
				   uint64_t place, uint64_t offset);
