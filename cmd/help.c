#include "cmd/command.h"
#include "cmd/global.h"
#include "cmd/output.h"

struct error *command_help(const struct command *command)
{
	AUTO(vec) byte_buf text = { 0 };
	AUTO(vec) option_vec options = { 0 };
	AUTO(str_vec) str_vec forms = { 0 };
	str_vec_split(&forms, command->usage, "\n");
	vec_each(form, &forms)
		buf_printf(&text, "%s tprof %s %s\n",
			   form == forms.at ? "usage:" : "   or:", command->name, *form);
	buf_printf(&text, "\n%s.\n", command->summary);
	options_flatten(command->options, &options);
	options_help(&options, &text);
	return output_text(&text);
}

struct error *general_help(void)
{
	AUTO(vec) byte_buf text = { 0 };
	AUTO(vec) option_vec options = { 0 };
	buf_str(&text, "usage: tprof [OPTIONS] COMMAND ...\n\nCommands:\n");
	for (const struct command *const *command = commands; *command; command++)
		buf_printf(&text, "  %-10s %s\n", (*command)->name, (*command)->summary);
	options_flatten(global_options, &options);
	options_help(&options, &text);
	buf_str(&text, "\nStart with `tprof record -- COMMAND`, then `tprof report`.\n");
	return output_text(&text);
}

static struct error *run(struct invocation *call, void *settings)
{
	const struct command *command;
	(void)settings;
	if (!call->operands[0])
		return general_help();
	TRY(command_find(call->operands[0], &command));
	return command_help(command);
}

const struct command help_command = {
	.name = "help",
	.summary = "Explain a command",
	.usage = "[COMMAND]",
	.options = (const struct option[]){ OPT_END },
	.run = run,
};
