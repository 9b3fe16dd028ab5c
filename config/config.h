/* The settings in force: perfconfig files, then -c. Returned strings live as long as the config. */
#pragma once

#include "base/error.h"

struct config;

struct config *config_create(void);
void config_destroy(struct config *config);
DEFINE_AUTO(config, struct config, config_destroy)

/* Reads $PERF_CONFIG, or else the system's file and then the user's. */
MUST_USE struct error *config_load(struct config *config, note_vec *notes);
MUST_USE struct error *config_load_text(struct config *config, const char *path, const char *text,
					size_t size);
/* Applies the argument of -c. */
MUST_USE struct error *config_override(struct config *config, const char *assignment);

/* The value of `key`, checked against the key table, or NULL when it is not set. */
MUST_USE struct error *config_get(const struct config *config, const char *key, const char **value);
/* Says where the value of `key` came from, before the error that it caused. */
ERROR_RESULT struct error *config_blame(const struct config *config, const char *key,
					struct error *error);
