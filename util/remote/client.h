/* Runs a tprof command through an agent, and brings back what it made. */
#pragma once
#include "profile/session.h"
#include "record/output_file.h"
#include "remote/frames.h"
#include "remote/link.h"

struct remote_job {
	str_vec words;
	int sinks[STREAM_COUNT]; /* -1 for one that is not used */
	struct output_file
		*recording; /* or NULL; the first file stream, published once it has bytes */
	int recording_copy; /* also gets them, or -1 */
	bool forwards_input, has_recorded;
	int status;
};

/* What the remote command has to call a stream. Free it. */
char *remote_stream_path(const struct link *link, int stream);
MUST_USE struct error *remote_run(struct link *link, struct remote_job *job);
/* After the run: adds to the cache what the session's samples need and this machine lacks. */
MUST_USE struct error *remote_fetch_binaries(struct link *link, struct session *session,
					     uint64_t *fetched_bytes);
