/* Where a recording goes. An earlier one stays untouched until the new one has really started. */
#pragma once

#include "base/draft.h"
#include "perfdata/metadata.h"

struct output_file {
	int fd;
	enum container container;
	char *path;
	struct draft draft; /* without its descriptor, which is `fd` */
};

#define NO_OUTPUT_FILE ((struct output_file){ .fd = -1, .draft = NO_DRAFT })

/* "-", a FIFO and a device get the pipe format. */
MUST_USE struct error *output_file_open(struct output_file *file, const char *path);
/* Gives the file its name, and an earlier one the suffix .old. */
MUST_USE struct error *output_file_publish(struct output_file *file);
/* Removes a file that was never published. */
void output_file_cleanup(struct output_file *file);
