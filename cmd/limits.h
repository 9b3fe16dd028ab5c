/* The limits beyond which a run counts as starved, for every command that judges one. */
#pragma once

#include "cmd/command.h"
#include "health/judge.h"

/* For a struct health_limits. */
extern const struct option limit_options[];

/* For commands that have no flags for them. The caller frees the members. */
MUST_USE struct error *limits_from_config(const struct config *config,
					  struct health_limits *limits);
