#include "cmd/extensions.h"

#include <errno.h>
#include <fcntl.h>
#include <wordexp.h>

#include "base/file.h"
#include "base/idmap.h"
#include "base/process.h"
#include "base/text.h"

#define PLUGIN_PREFIX "tprof-"

static void plugin_folders(str_vec *folders)
{
	vec_push(folders, exec_folder());
	path_folders(folders);
}

void list_plugins(str_vec *names)
{
	AUTO(str_vec) str_vec folders = { 0 };
	AUTO(idmap) struct idmap seen = { 0 };
	plugin_folders(&folders);
	vec_each(folder, &folders) {
		AUTO(str_vec) str_vec files = { 0 };
		struct stat status;
		/* /bin is often /usr/bin again. */
		if (stat(*folder, &status) != 0 || !idmap_add(&seen, status.st_dev, status.st_ino))
			continue;
		list_folder_starting(AT_FDCWD, *folder, PLUGIN_PREFIX, &files);
		vec_each(file, &files) {
			const char *name = *file + strlen(PLUGIN_PREFIX);
			AUTO(heap)
			char *path = find_program(&(str_vec){ folder, 1, 1 }, *file);
			if (path && !command_find(name) && !str_vec_has(names, name))
				vec_push(names, must_strdup(name));
		}
	}
}

void list_aliases(const struct config *config, str_vec *names)
{
	AUTO(str_vec) str_vec keys = { 0 };
	config_names(config, &keys);
	vec_each(key, &keys)
		if (after_prefix(*key, "alias."))
			vec_push(names, must_strdup(after_prefix(*key, "alias.")));
}

static struct error *become(const struct invocation *call, const char *path, char *const *argv)
{
	TRY(export_settings(call));
	execv(path, argv);
	return error_system(errno, "cannot run %s", path);
}

static struct error *unknown(const struct invocation *call, const char *name)
{
	AUTO(str_vec) str_vec others = { 0 };
	struct suggestion near = { .typed = name };
	list_plugins(&others);
	list_aliases(call->config, &others);
	for (const struct command *const *each = commands; *each; each++)
		suggestion_offer(&near, (*each)->name);
	vec_each(other, &others)
		suggestion_offer(&near, *other);
	struct error *error = error_usage("'%s' is not a tprof command", name);
	return near.best ? error_hint(error, "did you mean %s?", near.best)
			 : error_hint(error, "`tprof help` lists the commands");
}

/* Appends the alias's words. One that starts with ! is a command for the shell. */
static struct error *expand(const char *name, const char *text, str_vec *words)
{
	wordexp_t split;
	if (*text == '!') {
		str_vec_split(words, "/bin/sh -c", " ");
		vec_push(words, must_asprintf("%s \"$@\"", text + 1));
		vec_push(words, must_strdup(name));
		return NULL;
	}
	if (wordexp(text, &split, WRDE_NOCMD) == 0) {
		for (size_t i = 0; i < split.we_wordc; i++)
			vec_push(words, must_strdup(split.we_wordv[i]));
		wordfree(&split);
	}
	return words->len ? NULL
			  : error_hint(error_usage("the alias %s is not a list of words", name),
				       "check its quotes, or start it with ! for a shell command");
}

static struct error *resolve(struct invocation *call, char **words, str_vec *expanded)
{
	const struct command *command = command_find(words[0]);
	if (command)
		return command_run(command, call, words + 1);
	AUTO(str_vec) str_vec folders = { 0 };
	AUTO(heap) char *file = must_asprintf(PLUGIN_PREFIX "%s", words[0]);
	AUTO(heap) char *key = must_asprintf("alias.%s", words[0]);
	plugin_folders(&folders);
	AUTO(heap) char *plugin = strchr(file, '/') ? NULL : find_program(&folders, file);
	if (plugin) {
		words[0] = plugin;
		return become(call, plugin, words);
	}
	AUTO(str_vec) str_vec own = { 0 };
	AUTO(vec) str_vec all = { 0 };
	const char *text;
	TRY(config_get(call->config, key, &text));
	if (!text)
		return unknown(call, words[0]);
	if (str_vec_has(expanded, words[0]))
		return error_hint(error_usage("the alias %s leads back to itself", words[0]),
				  "change it with `tprof config %s=...`", key);
	vec_push(expanded, must_strdup(words[0]));
	TRY(expand(words[0], text, &own));
	vec_append(&all, own.at, own.len);
	do
		vec_push(&all, *++words);
	while (*words);
	return *text == '!' ? become(call, all.at[0], all.at) : resolve(call, all.at, expanded);
}

struct error *run_named(struct invocation *call, char **words)
{
	AUTO(str_vec) str_vec expanded = { 0 };
	return resolve(call, words, &expanded);
}
