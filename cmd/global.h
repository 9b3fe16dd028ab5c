/* The options that come before the command. */
#pragma once

#include "cli/options.h"
#include "config/config.h"

struct global_settings {
	str_vec overrides;
	const char *cache;
	bool no_pager, wants_version;
};

extern const struct option global_options[];

MUST_USE struct error *general_help(const struct config *config);
