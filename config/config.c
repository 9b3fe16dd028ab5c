#include "config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <iniparser.h>

#include "base/file.h"
#include "base/parse.h"
#include "config/dialect.h"
#include "config/keys.h"

/* libiniparser searches a list, so the number of settings needs a bound. */
enum { MOST_SETTINGS = 10000 };
#define LARGEST_FILE MIB

struct config {
	dictionary *values, *origins;
};

struct config *config_create(void)
{
	struct config *config = NEW(struct config);
	config->values = must_have(dictionary_new(0));
	config->origins = must_have(dictionary_new(0));
	return config;
}

void config_destroy(struct config *config)
{
	iniparser_freedict(config->values);
	iniparser_freedict(config->origins);
	free(config);
}

static void store(struct config *config, const char *name, const char *value, const char *origin)
{
	name = config_key_canonical(name);
	if (iniparser_set(config->values, name, value) != 0 ||
	    iniparser_set(config->origins, name, origin) != 0)
		must_have(NULL);
}

struct error *config_load_text(struct config *config, const char *path, const char *text,
			       size_t size)
{
	AUTO(config_entries) config_entry_vec entries = { 0 };
	struct error *error = dialect_parse(text, size, &entries);
	if (!error && entries.len > MOST_SETTINGS)
		error = error_hint(error_new("more than %d settings", MOST_SETTINGS),
				   "check that this is a perfconfig file");
	if (error)
		return error_context(error, "%s", path);
	vec_each(entry, &entries) {
		AUTO(heap) char *origin = must_asprintf("%s: line %zu", path, entry->line);
		store(config, entry->name, entry->value, origin);
	}
	return NULL;
}

struct error *config_load_file(struct config *config, const char *path)
{
	AUTO(vec) byte_buf text = { 0 };
	const int failure = read_file_at(AT_FDCWD, path, LARGEST_FILE, &text);
	if (failure == ENOENT || failure == ENOTDIR)
		return NULL;
	if (failure == EFBIG)
		return error_hint(error_new("%s is larger than 1 MiB", path),
				  "check that this is a perfconfig file");
	if (failure)
		return error_system(failure, "cannot read config file %s", path);
	return config_load_text(config, path, text.at, text.len);
}

static bool switched_off_by(const char *variable)
{
	const char *text = getenv(variable);
	bool off = false;
	return text && !error_discard(parse_bool(text, &off)) && off;
}

static struct error *load_files(struct config *config, note_vec *notes)
{
	const char *only = getenv("PERF_CONFIG"), *home = getenv("HOME");
	if (only)
		return config_load_file(config, only);
	if (!switched_off_by("PERF_CONFIG_NOSYSTEM") && access(SYSTEM_CONFIG, R_OK) == 0)
		TRY(config_load_file(config, SYSTEM_CONFIG));
	if (switched_off_by("PERF_CONFIG_NOGLOBAL") || !home || !*home)
		return NULL;

	AUTO(heap) char *path = must_asprintf("%s/" USER_CONFIG, home);
	struct stat status;
	if (stat(path, &status) != 0)
		return NULL;
	if (status.st_uid == 0 || status.st_uid == geteuid())
		return config_load_file(config, path);
	note_add(notes, "config-ignored", "ignoring %s, which belongs to another user", path);
	return NULL;
}

struct error *config_load(struct config *config, note_vec *notes)
{
	const char *inherited = getenv(INHERITED_CONFIG);
	TRY(load_files(config, notes));
	return inherited ? config_load_text(config, INHERITED_CONFIG, inherited, strlen(inherited))
			 : NULL;
}

void config_names(const struct config *config, str_vec *names)
{
	for (size_t i = 0; i < (size_t)config->values->size; i++)
		if (config->values->key[i])
			vec_push(names, must_strdup(config->values->key[i]));
}

const char *config_origin(const struct config *config, const char *key)
{
	return iniparser_getstring(config->origins, key, "config");
}

struct error *config_override(struct config *config, const char *assignment)
{
	const char *equals = strchr(assignment, '=');
	AUTO(heap) char *name = must_strndup(assignment, strcspn(assignment, "="));
	if (!equals || !strchr(name, '.'))
		return error_hint(error_usage("option -c: '%s' is not a setting", assignment),
				  "write it as section.key=value");
	store(config, name, equals + 1, "option -c");
	return NULL;
}

struct error *config_blame(const struct config *config, const char *key, struct error *error)
{
	error->usage = false;
	return error_context(error, "%s: %s", config_origin(config, key), key);
}

struct error *config_get(const struct config *config, const char *key, const char **value)
{
	*value = iniparser_getstring(config->values, key, NULL);
	const struct config_key *known = config_key_find(key);
	struct error *error = *value && known ? config_key_check(known, *value) : NULL;
	return error ? config_blame(config, key, error) : NULL;
}
