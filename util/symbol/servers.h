/* Asks the symbol servers that the user named. Any number of threads may do so at once. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

struct servers;

/* `cache` is where misses are remembered, or NULL. */
struct servers *servers_create(const char *cache);
void servers_destroy(struct servers *servers);

/* Each gives a descriptor, or an error whose code is ENOENT when the file is simply not there. */

/* `urls` is as in DEBUGINFOD_URLS. `stored_at` is the client's own copy, which the caller frees. */
MUST_USE struct error *servers_ask_debuginfod(struct servers *servers, const char *urls,
					      const struct build_id *id, bool wants_code, int *fd,
					      char **stored_at);
MUST_USE struct error *servers_ask_breakpad(struct servers *servers, const char *url,
					    const char *name, const struct build_id *id, int *fd);
/* Tells of the servers that kept silent. */
void servers_add_notes(struct servers *servers, note_vec *notes);
