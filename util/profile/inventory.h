/* The binaries that a recording's samples and stacks touch. */
#pragma once

#include "buildid/archive.h"
#include "profile/session.h"

/* Reads the session, and marks by id the binaries that were hit. Free the result. */
MUST_USE struct error *session_find_hits(struct session *session, bool **was_hit);
/* Every file that names this binary's addresses, wherever it is found. They last as long as the
 * session. */
void session_gather_files(struct session *session, const struct binary *binary,
			  archive_item_vec *items);
