#include "cmd/command.h"

#include <errno.h>

#include "base/process.h"
#include "cli/pager.h"
#include "config/edit.h"

const struct command *const commands[] = { &record_command, &report_command,   &annotate_command,
					   &script_command, &health_command,   &stat_command,
					   &diff_command,   &buildid_command,  &monitor_command,
					   &doctor_command, &config_command,   &help_command,
					   &agent_command,  &complete_command, NULL };

const struct command *command_find(const char *name)
{
	const struct command *const *each = commands;
	while (*each && !streq((*each)->name, name))
		each++;
	return *each;
}

struct error *export_settings(const struct invocation *call)
{
	AUTO(str_vec) str_vec names = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	AUTO(heap) char *program = own_path();
	const char *cache = call->cache ? call->cache : "/dev/null";
	config_names(call->config, &names);
	vec_each(name, &names) {
		const char *value;
		error_free(config_get(call->config, *name, &value));
		if (strchr(*name, '.') && !(*name)[strspn(*name, CONFIG_NAME_LETTERS)])
			config_format_setting(&text, *name, value);
	}
	config_format_setting(&text, "buildid.dir", cache);
	if (setenv(INHERITED_CONFIG, buf_cstr(&text), 1) != 0 ||
	    setenv("TPROF_BUILDID_DIR", cache, 1) != 0 || setenv("TPROF", program, 1) != 0)
		return error_system(errno, "cannot pass on the settings");
	return NULL;
}

void page_output(struct invocation *call)
{
	const char *configured = NULL;
	error_free(config_get(call->config, "core.pager", &configured));
	if (call->may_page && !call->pager)
		call->pager = pager_start(configured);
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
	AUTO(vec) VEC(char *) typed = { 0 };
	do
		vec_append(&typed, &words[typed.len], 1);
	while (*vec_last(&typed));
	call->command = command;
	call->arguments = typed.at;
	call->operands = words;
	struct error *error = parse_and_run(command, &options, call, settings);
	options_release(&options, settings);
	call->arguments = NULL;
	if (error && error->usage && !error->hint)
		return error_hint(error, "`tprof %s -h` lists what it takes", command->name);
	return error;
}

struct error *expect_no_operands(const struct invocation *call)
{
	return call->operands[0] ? error_usage("unexpected argument '%s'", call->operands[0])
				 : NULL;
}
