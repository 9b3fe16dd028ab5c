#include "base/text.h"
#include "cmd/command.h"
#include "cmd/output.h"
#include "config/edit.h"
#include "config/keys.h"
#include "output/view.h"
#include "record/options.h"

struct config_settings {
	bool is_user, is_system, lists, unsets, shows_origin, is_forced;
};

#define OPTIONS_STRUCT struct config_settings
static const struct option options[] = {
	OPT_GROUP("Options"),
	OPT_FLAG(0, "user", is_user, "only ~/.perfconfig, which is where changes go by default"),
	OPT_FLAG(0, "system", is_system, "only /etc/perfconfig"),
	OPT_FLAG('l', "list", lists, "show every setting, as it does without a key"),
	OPT_FLAG(0, "show-origin", shows_origin, "say where each value is from"),
	OPT_FLAG(0, "unset", unsets, "remove the keys"),
	OPT_FLAG(0, "force", is_forced, "set a key that tprof does not know, for perf or a plugin"),
	OPT_END,
};

static const struct config_settings defaults = { 0 };

static struct error *unknown_key(const char *name, struct error *error, const char *otherwise)
{
	struct suggestion near = { .typed = name };
	for (const struct config_key *key = config_keys; key->name; key++)
		suggestion_offer(&near, key->name);
	return near.best && !config_key_find(name)
		       ? error_hint(error, "did you mean %s?", near.best)
		       : error_hint(error, "%s", otherwise);
}

/* The keys whose values have a grammar of their own. */
static struct error *check_grammar(const char *name, const char *value)
{
	struct stack_options stacks = { 0 };
	if (streq(name, "record.freq"))
		return frequency_parse(value, &(uint64_t){ 0 });
	if (streq(name, "record.mmap-pages"))
		return ring_size_parse(value, &(size_t){ 0 });
	if (streq(name, "report.sort_order"))
		return sort_order_parse(value, &(struct sort_order){ 0 });
	if (!streq(name, "record.stacks") && !streq(name, "call-graph.record-mode"))
		return NULL;
	TRY(stack_options_parse(value, &stacks));
	if (streq(name, "record.stacks") || stacks.mode == STACKS_RAW ||
	    stacks.mode == STACKS_FRAME_POINTER)
		return NULL;
	return error_hint(error_new("perf would not start with '%s'", value),
			  "set record.stacks, which only tprof reads");
}

static struct error *check(const struct config_settings *settings, const char *name,
			   const char *value)
{
	const struct config_key *key = config_key_find(name);
	const char *dot = strrchr(name, '.');
	if (!dot || dot == name || !dot[1] || name[strspn(name, CONFIG_NAME_LETTERS)])
		return unknown_key(name, error_usage("'%s' is not a key", name),
				   "write it as section.key");
	if (!value || (!key && (settings->is_forced || after_prefix(name, "alias."))))
		return NULL;
	if (!key)
		return unknown_key(name, error_new("tprof has no key %s", name),
				   "if it is for perf or a plugin, add --force");
	struct error *error = config_key_check(key, value);
	error = error ? error : check_grammar(key->name, value);
	return error ? error_context(error, "%s", name) : NULL;
}

static struct error *show(const struct config *config, const struct config_settings *settings,
			  const char *name, bool with_name, byte_buf *out)
{
	const char *value = NULL;
	error_free(config_get(config, name, &value));
	if (!value)
		return unknown_key(name, error_new("%s is not set", name),
				   "perfconfig.example has the defaults");
	if (settings->shows_origin) {
		buf_text(out, config_origin(config, name));
		buf_char(out, '\t');
	}
	buf_text(out, with_name ? name : "");
	buf_str(out, with_name ? "=" : "");
	buf_text(out, value);
	buf_char(out, '\n');
	return NULL;
}

static char *file_to_change(const struct config_settings *settings)
{
	const char *only = settings->is_user ? NULL : getenv("PERF_CONFIG"), *home = getenv("HOME");
	return settings->is_system ? must_strdup(SYSTEM_CONFIG)
	       : only		   ? must_strdup(only)
	       : home && *home	   ? must_asprintf("%s/" USER_CONFIG, home)
				   : NULL;
}

static struct error *run(struct invocation *call, void *parsed)
{
	const struct config_settings *settings = parsed;
	AUTO(heap) char *path = file_to_change(settings);
	AUTO(config)
	struct config *alone = settings->is_user || settings->is_system ? config_create() : NULL;
	AUTO(str_vec) str_vec names = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	if (alone && path)
		TRY(config_load_file(alone, path));
	if ((settings->is_user && settings->is_system) || (settings->unsets && !call->operands[0]))
		return error_usage(
			"give one of --user and --system at most, and a key with --unset");
	for (char **word = call->operands; *word; word++) {
		const char *equals = strchr(*word, '=');
		vec_push(&names, must_strndup(*word, strcspn(*word, "=")));
		TRY(check(settings, *vec_last(&names), equals ? equals + 1 : NULL));
	}
	for (size_t i = 0; i < names.len && call->operands[i]; i++) {
		const char *equals = strchr(call->operands[i], '=');
		if (!equals && !settings->unsets)
			TRY(show(alone ? alone : call->config, settings,
				 config_key_canonical(names.at[i]), false, &text));
		else if (path)
			TRY(config_edit_file(path, names.at[i],
					     settings->unsets ? NULL : equals + 1));
		else
			return error_hint(error_new("there is no config file to change"),
					  "set HOME or PERF_CONFIG");
	}
	if (!call->operands[0])
		config_names(alone ? alone : call->config, &names);
	for (size_t i = 0; !call->operands[0] && i < names.len; i++)
		TRY(show(alone ? alone : call->config, settings, names.at[i], true, &text));
	return output_text(&text);
}

const struct command config_command = {
	.name = "config",
	.summary = "Show and change settings",
	.usage = "[OPTIONS] [KEY[=VALUE] ...]\n--unset KEY ...",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
