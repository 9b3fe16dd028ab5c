/* Symbols as their authors wrote them. */
#pragma once

#include "base/buf.h"

/* Appends a C++, Rust or D name without its parameters, or a plain one without its version. */
void demangle(const char *symbol, byte_buf *out);
