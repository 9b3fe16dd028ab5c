/* Every sample in time order, in perf script's layout or as lines of JSON. */
#pragma once

#include "base/file.h"
#include "profile/session.h"

enum script_field {
	SCRIPT_COMM = 1 << 0,
	SCRIPT_PID = 1 << 1,
	SCRIPT_TID = 1 << 2,
	SCRIPT_CPU = 1 << 3,
	SCRIPT_TIME = 1 << 4,
	SCRIPT_PERIOD = 1 << 5,
	SCRIPT_EVENT = 1 << 6,
	SCRIPT_TRACE = 1 << 7,
	SCRIPT_ADDR = 1 << 8,
	SCRIPT_IP = 1 << 9,
	SCRIPT_SYM = 1 << 10,
	SCRIPT_SYMOFF = 1 << 11,
	SCRIPT_DSO = 1 << 12,
	SCRIPT_SRCLINE = 1 << 13,
};

/* perf lets -F speak for one kind of event: hw:, sw:, trace: or raw:. */
enum event_class { CLASS_HARDWARE, CLASS_SOFTWARE, CLASS_TRACEPOINT, CLASS_OTHER, CLASS_COUNT };

struct field_choice {
	bool replaces_defaults;
	unsigned added, removed;
};

struct script_options {
	struct field_choice fields[CLASS_COUNT];
	bool is_json, hides_callers, hides_inlines, shows_nanoseconds;
	size_t max_stack;  /* 0 is no limit */
	const char *event; /* only this one, or NULL */
};

/* Applies one -F. */
MUST_USE struct error *script_fields_parse(const char *text, struct script_options *options);
/* The fields to print for `event`. Those that it did not record are left out. */
unsigned script_fields_of(const struct script_options *options, const struct event *event);
/* Ends early, with an EPIPE error, when nobody reads `out` any more. */
MUST_USE struct error *write_script(struct session *session, const struct script_options *options,
				    struct sink *out);
