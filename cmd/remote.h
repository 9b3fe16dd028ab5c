/* --target, for every command that takes it. */
#pragma once
#include "cmd/command.h"

/* An option that names a file which the command writes. */
struct remote_file {
	const char *option, *path; /* a NULL path is left out */
};

struct remote_request {
	const char *url, *app;
	struct remote_file recording, files[3];
	bool fetches_binaries, quiet;
};

/* Runs the command as it was typed, but on the target. Its files are written here. */
MUST_USE struct error *run_on_target(struct invocation *call, const struct remote_request *request);
