/* What the shells' completion scripts call. The last word is the one being typed; no answer means a
 * file. */
#include <fcntl.h>

#include "base/text.h"
#include "cmd/extensions.h"
#include "cmd/global.h"
#include "cmd/output.h"
#include "config/keys.h"
#include "events/pmu.h"
#include "events/tracefs.h"
#include "perfdata/event_names.h"

static void offer_events(const char *typed, str_vec *offers)
{
	AUTO(pmus) pmu_vec pmus = { 0 };
	AUTO(fd) int tracefs = -1;
	event_names_list(offers);
	pmus_read(PMU_FOLDER, ALL_PMUS, &pmus);
	vec_each(pmu, &pmus) {
		AUTO(str_vec) str_vec names = { 0 };
		pmu_list_events(pmu, &names);
		vec_each(name, &names)
			vec_push(offers, must_asprintf("%s/%s/", pmu->name, *name));
	}
	if (*typed && !error_discard(tracefs_open(&tracefs)))
		tracefs_match(tracefs, "*", "*", offers);
}

static void offer_actions(const struct command *command, str_vec *offers)
{
	AUTO(str_vec) str_vec forms = { 0 };
	str_vec_split(&forms, command->usage, "\n");
	vec_each(form, &forms)
		if (**form >= 'a')
			vec_push(offers, must_strndup(*form, strcspn(*form, " ")));
}

static void offer(const struct invocation *call, const struct command *command,
		  const char *previous, const char *typed, str_vec *offers)
{
	AUTO(vec) option_vec options = { 0 };
	options_flatten(command ? command->options : global_options, &options);
	vec_each(option, &options) {
		const char *name = after_prefix(previous, "--");
		const bool is_previous = name ? option->name && streq(name, option->name)
					      : previous[0] == '-' && previous[1] &&
							 previous[1] == option->letter &&
							 !previous[2];
		if (*typed == '-' && option->name)
			vec_push(offers, must_asprintf("--%s", option->name));
		if (!is_previous || !option->argument)
			continue;
		for (const char *const *choice = option->choices; choice && *choice; choice++)
			vec_push(offers, must_strdup(*choice));
		if (option->name && streq(option->name, "event"))
			offer_events(typed, offers);
		return;
	}
	if (command == &config_command)
		for (const struct config_key *key = config_keys; key->name; key++)
			vec_push(offers, must_strdup(key->name));
	if (command && streq(previous, command->name))
		offer_actions(command, offers);
	if (command && command != &help_command)
		return;
	for (const struct command *const *each = commands; *each; each++)
		if (!(*each)->is_internal)
			vec_push(offers, must_strdup((*each)->name));
	list_plugins(offers);
	list_aliases(call->config, offers);
}

static struct error *run(struct invocation *call, void *settings)
{
	const struct command *command = NULL;
	const char *previous = "", *typed = "";
	AUTO(str_vec) str_vec offers = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	(void)settings;
	for (char **word = call->operands; *word; word++) {
		previous = typed;
		typed = *word;
		if (streq(previous, "--"))
			return NULL;
		command = command ? command : command_find(previous);
	}
	offer(call, command, previous, typed, &offers);
	vec_each(word, &offers) {
		if (!after_prefix(*word, typed))
			continue;
		buf_text(&text, *word);
		buf_char(&text, '\n');
	}
	return output_text(&text);
}

const struct command complete_command = {
	.name = "complete",
	.summary = "List the words that could end a command line",
	.usage = "-- WORD ...",
	.options = (const struct option[]){ OPT_END },
	.is_internal = true,
	.run = run,
};
