/* A file that appears under its name whole or not at all. The functions give 0 or an errno. */
#pragma once

#include "base/file.h"

#define DRAFT_PREFIX ".tprof-"

struct draft {
	int fd;
	char *path; /* NULL once it is published */
	char *final_path;
};
#define NO_DRAFT ((struct draft){ .fd = -1 })

/* Only its owner can read it. */
MUST_USE int draft_open(struct draft *draft, const char *final_path);
/* It stays open. */
MUST_USE int draft_publish(struct draft *draft);
/* Removes one that was not published. */
void draft_cleanup(struct draft *draft);
