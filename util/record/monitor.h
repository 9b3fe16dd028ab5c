/* A background process that keeps a recorder's last seconds, and the way to talk to it. */
#pragma once
#include "base/error.h"

struct monitor_options {
	const char *name, *subject;
	const char *const *recorder; /* a command that writes the pipe format */
	uint64_t span_ns, most_bytes;
};

/* Returns once it records. */
MUST_USE struct error *monitor_start(const struct monitor_options *options);

enum monitor_request { MONITOR_CAPTURE = 'c', MONITOR_DESCRIBE = 'd', MONITOR_STOP = 's' };
/* The answer can be read from `fd`, to its end. */
MUST_USE struct error *monitor_ask(const char *name, enum monitor_request request, int *fd);
/* Some may have died. */
MUST_USE struct error *monitor_names(str_vec *names);
