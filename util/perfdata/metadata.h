/* Reads a recording's description: the file header, its features, and the records that stand in for
 * them in a pipe. */
#pragma once

#include "perfdata/record.h"

enum { MOST_EVENTS = 1 << 16 };

enum container { CONTAINER_FILE, CONTAINER_PIPE };

/* Tells the container and the byte order from the first 16 bytes, or says what the input is
 * instead. */
MUST_USE struct error *metadata_identify(struct cursor start, enum container *container,
					 bool *swap);

struct data_section {
	size_t start, end;
	bool is_unfinished; /* the recorder has not written the end of the file */
	bool is_cut;	    /* the file is shorter than its header says */
};

MUST_USE struct error *metadata_read_header(struct recording *recording, struct cursor file,
					    struct data_section *data, note_vec *notes);
/* Takes in a record of a user type. Those that describe nothing are ignored. */
MUST_USE struct error *metadata_read_record(struct recording *recording,
					    const struct record *record);
void metadata_set_tracing_data(struct recording *recording, struct cursor data);
