/* What the commands that read a recording have in common: filters and sources of symbols. */
#pragma once

#include "cmd/command.h"
#include "profile/session.h"

struct analysis_settings {
	str_vec comms, dsos, symbols;
	int_vec pids, tids, cpus;
	const char *times, *event;
	struct symbol_options sources;
};

/* For a struct analysis_settings. */
extern const struct option filter_options[], symbol_source_options[];

/* Must stay where it is while a session uses it. */
struct analysis {
	struct filter filter;
	struct session_options options;
};

/* `path` is the recording, which a range of time in percent needs to look at. */
MUST_USE struct error *analysis_prepare(struct analysis *analysis,
					const struct analysis_settings *settings,
					const struct invocation *call, const char *path);
/* Splits folders at colons too, and expands a leading ~. */
void expand_folders(str_vec *folders);
void analysis_cleanup(struct analysis *analysis);
