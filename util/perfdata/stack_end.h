/*
 * Why a stack stops where it does. In a callchain that tprof unwound, this is the number of
 * PERF_CONTEXT_USER markers after the last frame; other readers skip those.
 */
#pragma once

enum stack_end {
	STACK_WHOLE,
	STACK_NO_RULE,	  /* nothing says how to leave the last frame */
	STACK_TOO_DEEP,	  /* the copied part of the stack ran out */
	STACK_UNREADABLE, /* the kernel could not copy the stack, or what it holds makes no sense */
	STACK_NO_FILE,	  /* the binary of the last frame could not be read */
	STACK_SWITCHED,	  /* the last frame was called on another stack */
	STACK_LAST_STORED = STACK_SWITCHED,
	STACK_WALKED, /* someone else made the chain: only its frames tell whether it is whole */
	STACK_NONE,   /* the sample has no stack */
};
