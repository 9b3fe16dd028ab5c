/* The typed table of the config keys that tprof reads. perfconfig.example describes each. */
#pragma once

#include "base/error.h"

enum config_type {
	CONFIG_TEXT,
	CONFIG_BOOL,
	CONFIG_INTEGER,
	CONFIG_NUMBER,
	CONFIG_PERCENT,
	CONFIG_DURATION,
	CONFIG_CHOICE
};

struct config_key {
	const char *name;
	enum config_type type;
	const char *const *choices;
};

/* Ends with a NULL name. */
extern const struct config_key config_keys[];

const struct config_key *config_key_find(const char *name);
/* The one name under which a key with two spellings is kept. */
const char *config_key_canonical(const char *name);
MUST_USE struct error *config_key_check(const struct config_key *key, const char *value);
