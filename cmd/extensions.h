/* Commands that are not built in: plugins and aliases. */
#pragma once
#include "cmd/command.h"

/* Appends the names of the plugins that can be found, and then those of the aliases. */
void list_plugins(str_vec *names);
void list_aliases(const struct config *config, str_vec *names);
/* `words` starts with the command's name. A plugin takes this process's place. */
MUST_USE struct error *run_named(struct invocation *call, char **words);
