/* Running processes, chosen by name. */
#pragma once
#include "events/target.h"

/* Adds the pids of the target's names. A name is a process's own, its program's, or its script's.
 */
MUST_USE struct error *target_find_names(struct target *target);
