/* The user's own build folders and symbol stores, searched by id whatever the files are called. */
#pragma once

#include "base/build_id.h"
#include "base/idmap.h"
#include "base/vec.h"

struct folder_file {
	char *path;
	bool is_breakpad;
	uint32_t next; /* with the same id */
};

/* Starts zeroed. They are walked once, on first use. */
struct folders {
	bool was_walked;
	VEC(struct folder_file) files;
	struct idmap first_by_id;
};

/* Appends the ELF files, or else the Breakpad files, that have this id. For one thread at a time.
 */
void folders_find(struct folders *folders, const str_vec *roots, const struct build_id *id,
		  bool wants_breakpad, str_vec *paths);
void folders_cleanup(struct folders *folders);
