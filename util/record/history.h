/* The last few seconds of a recording that arrives in the pipe format, in bounded memory. */
#pragma once
#include "base/buf.h"

struct history_chunk {
	uint64_t arrived_ns;
	byte_buf records;
};

/* Starts zeroed, but for the limits. */
struct history {
	uint64_t span_ns, most_bytes;
	byte_buf partial; /* the start of a record */
	byte_buf past;	  /* the header, and the older records that later samples need */
	VEC(struct history_chunk) chunks;
	size_t chunk_bytes, pruned_size;
};

/* False once what later samples need has outgrown the limit by itself. */
bool history_add(struct history *history, const char *bytes, size_t size, uint64_t now_ns);
/* Writes a whole recording. Returns 0 or an errno. */
MUST_USE int history_write(const struct history *history, int fd);
void history_cleanup(struct history *history);
