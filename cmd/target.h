/* The options that say who is measured. */
#pragma once

#include "cli/options.h"
#include "events/target.h"

/* For a struct target. */
extern const struct option target_options[];
