/* The running kernel's tracepoints. */
#pragma once

#include "perfdata/record.h"

/* Opens the tracefs folder. If it is not mounted, root gets a mount that nobody else sees. */
MUST_USE struct error *tracefs_open(int *folder);
/* Appends "system:event" for each tracepoint that matches the patterns. */
void tracefs_match(int folder, const char *system_pattern, const char *event_pattern,
		   str_vec *names);
MUST_USE struct error *tracefs_event_id(int folder, const char *name, uint64_t *id);
/* Stores the formats of the named tracepoints as a recording keeps them. */
MUST_USE struct error *tracefs_describe(const str_vec *names, byte_buf *tracing_data);
