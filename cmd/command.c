#include "cmd/command.h"

#include "base/text.h"

const struct command *const commands[] = {
	&record_command, &report_command, &annotate_command, &script_command, &health_command,
	&stat_command,	 &diff_command,	  &buildid_command,  &help_command,   NULL
};

struct error *command_find(const char *name, const struct command **command)
{
	struct suggestion near = { .typed = name };
	for (const struct command *const *each = commands; *each; each++) {
		if (streq((*each)->name, name)) {
			*command = *each;
			return NULL;
		}
		suggestion_offer(&near, (*each)->name);
	}
	struct error *error = error_usage("'%s' is not a tprof command", name);
	return near.best ? error_hint(error, "did you mean %s?", near.best)
			 : error_hint(error, "`tprof help` lists the commands");
}

struct error *apply_config(const option_vec *options, const struct config *config, void *settings)
{
	vec_each(option, options) {
		const char *value = NULL;
		if (option->key)
			TRY(config_get(config, option->key, &value));
		struct error *error = value ? option_set(option, value, settings) : NULL;
		if (error)
			return config_blame(config, option->key, error);
	}
	return NULL;
}

static struct error *parse_and_run(const struct command *command, const option_vec *options,
				   struct invocation *call, void *settings)
{
	struct arguments arguments = { .words = call->operands,
				       .stop_at_operand = command->wraps_command };
	TRY(apply_config(options, call->config, settings));
	TRY(options_parse(options, &arguments, settings));
	return arguments.wants_help ? command_help(command) : command->run(call, settings);
}

struct error *command_run(const struct command *command, struct invocation *call, char **words)
{
	AUTO(vec) option_vec options = { 0 };
	AUTO(heap) void *settings = must_malloc(command->settings_size);
	if (command->defaults)
		memcpy(settings, command->defaults, command->settings_size);
	options_flatten(command->options, &options);
	call->operands = words;
	struct error *error = parse_and_run(command, &options, call, settings);
	options_release(&options, settings);
	if (error && error->usage && !error->hint)
		return error_hint(error, "`tprof %s -h` lists what it takes", command->name);
	return error;
}

struct error *expect_no_operands(const struct invocation *call)
{
	return call->operands[0] ? error_usage("unexpected argument '%s'", call->operands[0])
				 : NULL;
}
