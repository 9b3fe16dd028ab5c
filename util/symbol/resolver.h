/* Says what lies at a place in a binary, whatever kind of binary it is. */
#pragma once

#include "machine/machine.h"
#include "symbol/finder.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"

struct resolver;

/*
 * Borrows its arguments. Threads may work on different binaries at once, so long as
 * only one of them works on the kernel and its modules.
 */
struct resolver *resolver_create(const struct recording *recording, const struct machine *machine,
				 const struct symbol_options *options);
void resolver_destroy(struct resolver *resolver);
DEFINE_AUTO(resolver, struct resolver, resolver_destroy)
/* For when a binary is done with, at least for now. Results stay valid. */
void resolver_trim(struct resolver *resolver, const struct binary *binary);
struct finder *resolver_finder(struct resolver *resolver);
struct kernel_names *resolver_kernel(struct resolver *resolver);

struct resolution {
	const char *symbol; /* as stored, or NULL; lives as long as the resolver */
	bool is_verbatim;   /* the symbol is not to be demangled */
	uint64_t start;	    /* of the function, from the start of the binary; the place itself if
			       unknown */
	uint64_t offset;    /* of the place, in the function */
};

void resolver_find(struct resolver *resolver, const struct binary *binary, uint64_t place,
		   struct resolution *result);
/* Appends the place's source frames, at least one. Without inlines, the line is the innermost. */
void resolver_trace(struct resolver *resolver, const struct binary *binary, uint64_t place,
		    bool wants_inlines, bool wants_lines, source_frame_vec *frames);
/* The names of a binary of generated code. Unless it `loads`, a new table is the caller's to fill.
 */
struct jit_table *resolver_jit(struct resolver *resolver, const struct binary *binary, bool loads);
/* Why some of the binary's code has no names, and what would bring them. */
ERROR_RESULT struct error *resolver_problem(struct resolver *resolver, const struct binary *binary);
