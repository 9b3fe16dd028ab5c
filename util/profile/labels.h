/* What reports call a function. */
#pragma once

#include "symbol/resolver.h"

/* Appends the demangled symbol, or for code with no name, its binary and where it starts. */
void label_function(const struct binary *binary, const struct resolution *found, byte_buf *out);
/* Equal for the places in one binary that have the same label. */
uint64_t label_key(const struct binary *binary, const struct resolution *found);
