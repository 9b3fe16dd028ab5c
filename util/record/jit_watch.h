/* Holds on to where each process with generated code keeps its names, even in a container, and
 * reads them at the end. */
#pragma once

#include <sys/types.h>

#include "perfdata/record.h"
#include "symbol/jit.h"

struct jit_process {
	int32_t pid, inner_pid;
	uid_t owner;
	uint64_t started_ns; /* wall time */
	int temporary_folder, dump;
	bool was_hit;
};

/* Starts zeroed. */
struct jit_watch {
	VEC(struct jit_process) processes;
	struct idmap by_pid;
};

/* For a mapping of anonymous code or of a jitdump. */
void jit_watch_see(struct jit_watch *watch, const struct mmap_record *mmap);
void jit_watch_hit(struct jit_watch *watch, int32_t pid);
/* Fills and seals a zeroed table. */
void jit_process_read(const struct jit_process *process, struct jit_table *table);
void jit_watch_cleanup(struct jit_watch *watch);
