/* Libraries that are slow to link and seldom needed, loaded on first use. */
#pragma once

#include <dlfcn.h>

#include "base/error.h"

#define LIBRARY_MEMBER_(function) __typeof__(function) *function;
#define LIBRARY_LOOKUP_(function) \
	api->function = (__typeof__(function) *)library_function(handle, #function, &missing);

/*
 * `functions` is a macro that applies its argument to each function's name. This defines
 * `struct name`, with a pointer for each, and name_load(), which fills one in.
 */
#define DEFINE_LIBRARY(name, file, package, functions) \
	struct name {                                  \
		functions(LIBRARY_MEMBER_)             \
	};                                             \
	static DEFINE_LIBRARY_LOADER(name, file, package, functions)

#define DEFINE_LIBRARY_LOADER(name, file, package, functions)                         \
	MUST_USE struct error *name##_load(struct name *api)                          \
	{                                                                             \
		void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);                  \
		const char *missing = NULL;                                           \
		functions(LIBRARY_LOOKUP_) return missing                             \
			? error_hint(error_new("cannot load %s from " file, missing), \
				     "install " package)                              \
			: NULL;                                                       \
	}

static inline void *library_function(void *handle, const char *name, const char **missing)
{
	void *function = handle ? dlsym(handle, name) : NULL;
	*missing = function || *missing ? *missing : name;
	return function;
}
