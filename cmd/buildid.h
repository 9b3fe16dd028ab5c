/* The actions of `tprof buildid`, and the listing that they all print. */
#pragma once

#include "buildid/entries.h"
#include "cmd/analysis.h"

struct buildid_settings {
	struct analysis_settings analysis;
	const char *input, *output;
	int64_t max_size;
	uint64_t max_age_ns;
	int format;
	bool with_hits, is_dry_run, wants_all;
};

/* One line of an action's result. Strings are owned, and may be NULL. */
struct listed {
	struct build_id id;
	char *path, *status;
	uint64_t size, used_ns;
};

struct action {
	struct invocation *call;
	struct buildid_settings *settings;
	char **operands;
	VEC(struct listed) rows;
	note_vec notes;
};

void action_list(struct action *action, const struct build_id *id, const char *path,
		 const char *status);

MUST_USE struct error *buildid_list_recording(struct action *action, const char *path);
MUST_USE struct error *buildid_symfs(struct action *action);
MUST_USE struct error *buildid_why(struct action *action);
MUST_USE struct error *buildid_archive(struct action *action);
