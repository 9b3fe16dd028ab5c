/* Reads the symbol tables of the binaries that were hit on a spare core, while the recording is
 * still being read. */
#pragma once

#include <stdatomic.h>

#include "profile/session.h"

/* Starts zeroed. */
struct preloader {
	struct task task;
	atomic_bool is_busy;
	VEC(struct elf_file *) files;
	VEC(bool) seen; /* by binary */
	size_t seen_locations;
};

/* Starts on the binaries that are new, unless it is still busy. */
void preloader_poke(struct preloader *preloader, struct session *session);
/* Until this has been called, nothing else may use the binaries' files. */
void preloader_finish(struct preloader *preloader);
