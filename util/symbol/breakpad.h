/* A Breakpad .sym file. Its addresses count from the binary's first segment. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "elf/symtab.h"
#include "symbol/source.h"

struct breakpad;

struct debug_id {
	char text[34];
};
/* The id in the first line of a symbol file, in capitals. Empty if `head` starts no such file. */
struct debug_id breakpad_stated_id(const char *head);
/* What Breakpad calls a binary with this build-id. */
struct debug_id breakpad_debug_id(const struct build_id *id);

/* Takes over `fd`. It must describe the binary with `id`. */
MUST_USE struct error *breakpad_open(int fd, const struct build_id *id, struct breakpad **result);
void breakpad_close(struct breakpad *file);
DEFINE_AUTO(breakpad, struct breakpad, breakpad_close)

/* Names are demangled already, and come without parameters. */
bool breakpad_find(struct breakpad *file, uint64_t address, struct symbol *symbol);
/* Appends the address's frames, at least one. */
void breakpad_trace(struct breakpad *file, uint64_t address, bool wants_inlines,
		    source_frame_vec *frames);
/* From its first function to the end of its last. */
void breakpad_code_range(const struct breakpad *file, uint64_t *start, uint64_t *end);
