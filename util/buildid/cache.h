/*
 * The build-id cache, in perf's layout: ROOT/PATH/ID/FILE, with a link from ROOT/.build-id/xx/rest.
 * Files appear whole or not at all, so any number of writers and readers can share it.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

#define CACHE_ELF "elf"
#define CACHE_DEBUG "debug"
#define CACHE_VDSO "vdso"
#define CACHE_KALLSYMS "kallsyms"
#define CACHE_BREAKPAD "breakpad.sym"
#define CACHE_JIT "jit-symbols"
#define CACHE_DWARF "dwarf"
#define CACHE_MISSES ".misses"

struct cache_key {
	const char *path;   /* where the binary was, or "[vdso]" or "[kernel.kallsyms]" */
	struct build_id id; /* when it has none, `stamp` stands in */
	uint32_t stamp;
};

/* `configured` wins over ~/.debug. Returns a new string, or NULL when there is to be no cache. */
char *cache_root(const char *configured);
/* Where one of an entry's files would be, as a new string. */
char *cache_file_path(const char *root, const struct cache_key *key, const char *file);
/* The entry's folder, relative to the root, as a new string. */
char *cache_entry_name(const struct cache_key *key);
/* Whether an entry may have a file of this name, and whether that is an ELF file. */
bool cache_is_entry_file(const char *name);
bool cache_is_elf_file(const char *name);
/* Entries that were used last are evicted last. `path` is one of an entry's files. */
void cache_mark_used(const char *path);
/* FOLDER/.build-id/xx/restSUFFIX, as a new string. */
char *build_id_path(const char *folder, const struct build_id *id, const char *suffix);

/* Copies the ELF file behind `fd`, unless the cache has a sound copy that is at least as full. */
MUST_USE struct error *cache_add_elf(const char *root, const struct cache_key *key,
				     const char *file, int fd);
/* Adds or replaces a file. */
MUST_USE struct error *cache_add_bytes(const char *root, const struct cache_key *key,
				       const char *file, const char *bytes, size_t size);
