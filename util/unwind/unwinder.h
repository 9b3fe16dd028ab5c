/* Turns a sample's registers and stack bytes into a callchain. It stops and says so rather than
 * guess. */
#pragma once

#include "machine/machine.h"
#include "perfdata/stack_end.h"
#include "unwind/rule.h"

struct unwinder;

/* Borrows its arguments. Up to `workers` threads may unwind at once, while the machine stands
 * still. */
struct unwinder *unwinder_create(const struct recording *recording, const struct machine *machine,
				 struct code_source *source, size_t workers);
void unwinder_destroy(struct unwinder *unwinder);
DEFINE_AUTO(unwinder, struct unwinder, unwinder_destroy)

static inline bool event_needs_unwinding(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_REGS_USER) && event_has(event, PERF_SAMPLE_STACK_USER);
}

/*
 * Appends the sample's whole chain as a recording stores it: the kernel's part, the user frames,
 * and the markers of stack_end.h. Where a frame was interrupted rather than called, its address
 * is raised by one, so that every caller's entry is one past an address inside it.
 */
void unwind_sample(struct unwinder *unwinder, size_t worker, const struct sample *sample,
		   const struct space *space, bool may_be_in_exec, u64_vec *chain);
