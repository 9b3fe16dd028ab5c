#include <errno.h>

#include "base/process.h"
#include "base/text.h"
#include "cmd/extensions.h"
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

static void add_names(byte_buf *text, const char *heading, const str_vec *names)
{
	vec_each(name, names) {
		buf_str(text, name == names->at ? heading : " ");
		buf_text(text, *name);
	}
	buf_str(text, names->len ? "\n" : "");
}

struct error *general_help(const struct config *config)
{
	AUTO(str_vec) str_vec plugins = { 0 };
	AUTO(str_vec) str_vec aliases = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	AUTO(vec) option_vec options = { 0 };
	buf_str(&text, "usage: tprof [OPTIONS] COMMAND ...\n\nCommands:\n");
	for (const struct command *const *command = commands; *command; command++)
		if (!(*command)->is_internal)
			buf_printf(&text, "  %-10s %s\n", (*command)->name, (*command)->summary);
	list_plugins(&plugins);
	list_aliases(config, &aliases);
	add_names(&text, "\nPlugins: ", &plugins);
	add_names(&text, "\nAliases: ", &aliases);
	options_flatten(global_options, &options);
	options_help(&options, &text);
	buf_str(&text, "\nStart with `tprof record -- COMMAND`, then `tprof report`.\n");
	return output_text(&text);
}

/* Returns if there is no page, or no man. */
static void show_man_page(const char *name)
{
	AUTO(heap) char *program = own_path();
	AUTO(heap) char *folder = path_folder(program);
	AUTO(str_vec) str_vec paths = { 0 };
	vec_push(&paths, must_asprintf("%s/../share/man/man1/tprof-%s.1", folder, name));
	vec_push(&paths, must_asprintf("%s.gz", paths.at[0]));
	vec_push(&paths, must_asprintf("%s/build/man/tprof-%s.1", folder, name));
	vec_each(path, &paths)
		if (access(*path, R_OK) == 0)
			execlp("man", "man", "-l", *path, NULL);
}

static struct error *run(struct invocation *call, void *settings)
{
	static char flag[] = "--help";
	char *name = call->operands[0];
	(void)settings;
	if (!name)
		return general_help(call->config);
	if (call->may_page && isatty(STDOUT_FILENO))
		show_man_page(path_base(name));
	return run_named(call, (char *[]){ name, flag, NULL });
}

const struct command help_command = {
	.name = "help",
	.summary = "Explain a command",
	.usage = "[COMMAND]",
	.options = (const struct option[]){ OPT_END },
	.run = run,
};
