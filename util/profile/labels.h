/* What reports call a function. */
#pragma once

#include "symbol/resolver.h"

/* Appends the demangled symbol, or for code with no name, its binary and where it starts. */
void label_function(const struct binary *binary, const struct resolution *found, byte_buf *out);
/* Equal for the places in one binary that have the same label. */
uint64_t label_key(const struct binary *binary, const struct resolution *found);

/* Spells each function once. Starts zeroed. */
struct labels {
	struct idmap by_symbol;
	byte_buf text;
};

/* The label's id in `strings`, which must be the same pool each time. */
uint32_t labels_intern(struct labels *labels, struct pool *strings, const struct binary *binary,
		       const struct resolution *found);
void labels_cleanup(struct labels *labels);
