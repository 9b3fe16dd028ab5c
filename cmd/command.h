/* What a command is, and what it gets to work with. */
#pragma once

#include "base/file.h"
#include "cli/console.h"
#include "cli/options.h"
#include "config/config.h"
#include "symbol/options.h"

enum { STATUS_FAILURE = 1, STATUS_USAGE = 2, STATUS_GATE_TRIPPED = 3 };

struct invocation {
	const struct config *config;
	const char *cache;	   /* NULL when there is none */
	char *const *command_line; /* all of it, as typed */
	const struct command *command;
	char *const *arguments; /* what follows the command's name */
	bool may_page;
	int pager;	 /* its pid, or 0 */
	char **operands; /* what is left after the options, ending in NULL */
	struct progress *progress;
	size_t threads;
	int status; /* set it to exit with something other than the usual */
};

struct command {
	const char *name, *summary;
	const char *usage; /* what follows the name; several forms on separate lines */
	const struct option *options;
	const void *defaults; /* the settings that the options store into */
	size_t settings_size;
	bool wraps_command; /* its operands are a command, whose exit statuses it must keep clear of
			     */
	bool is_internal;   /* tprof runs it, not people */
	struct error *(*run)(struct invocation *call, void *settings);
};

#define COMMAND_SETTINGS(defaults_) .defaults = &(defaults_), .settings_size = sizeof(defaults_)

extern const struct command record_command, report_command, annotate_command, script_command,
	health_command, stat_command, diff_command, buildid_command, monitor_command,
	doctor_command, config_command, help_command, agent_command, complete_command;
/* Ends with NULL. */
extern const struct command *const commands[];

/* NULL unless it is built in. */
const struct command *command_find(const char *name);
/* Puts the settings in force into the environment, for plugins and for any tprof that is started.
 */
MUST_USE struct error *export_settings(const struct invocation *call);
/* Call before printing what may be long to standard output. */
void page_output(struct invocation *call);
/* Applies config and then `words`, and runs the command or prints its help. */
MUST_USE struct error *command_run(const struct command *command, struct invocation *call,
				   char **words);
MUST_USE struct error *apply_config(const option_vec *options, const struct config *config,
				    void *settings);
MUST_USE struct error *command_help(const struct command *command);
MUST_USE struct error *expect_no_operands(const struct invocation *call);
