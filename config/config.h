/* The settings in force: perfconfig files, then -c. Returned strings live as long as the config. */
#pragma once

#include "base/error.h"

#define SYSTEM_CONFIG "/etc/perfconfig"
#define USER_CONFIG ".perfconfig"
/* A variable with the text of a config file, which is read last. */
#define INHERITED_CONFIG "TPROF_CONFIG"
#define CONFIG_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

struct config;

struct config *config_create(void);
void config_destroy(struct config *config);
DEFINE_AUTO(config, struct config, config_destroy)

/* Reads $PERF_CONFIG, or else the system's file and then the user's. */
MUST_USE struct error *config_load(struct config *config, note_vec *notes);
/* One that is not there is empty. */
MUST_USE struct error *config_load_file(struct config *config, const char *path);
MUST_USE struct error *config_load_text(struct config *config, const char *path, const char *text,
					size_t size);
/* Applies the argument of -c. */
MUST_USE struct error *config_override(struct config *config, const char *assignment);

/* The value of `key`, checked against the key table, or NULL when it is not set. */
MUST_USE struct error *config_get(const struct config *config, const char *key, const char **value);
/* Appends the keys that are set. */
void config_names(const struct config *config, str_vec *names);
const char *config_origin(const struct config *config, const char *key);
/* Says where the value of `key` came from, before the error that it caused. */
ERROR_RESULT struct error *config_blame(const struct config *config, const char *key,
					struct error *error);
