/* The finder's state, and the steps that its searches for code and for symbols share. */
#pragma once

#include "base/parallel.h"
#include "symbol/examine.h"
#include "symbol/finder.h"
#include "symbol/folders.h"
#include "symbol/servers.h"

struct image {
	bool has_sought_code, has_sought_debug;
	struct elf_file *code, *debug, *shared;
	struct breakpad *breakpad;
	lookup_vec lookups;
	size_t debug_lookup;
};

struct finder {
	struct code_source source;
	const struct recording *recording;
	const struct symbol_options *options;
	struct servers *servers;
	pthread_mutex_t lock, folders_lock;
	VEC(struct image *) images;
	struct folders folders;
};

/* One binary's search. */
struct search {
	struct finder *finder;
	const struct symbol_options *options;
	struct image *image;
	struct wanted_file wanted;
};

struct image *finder_image(struct finder *finder, const struct binary *binary);
struct search search_start(struct finder *finder, const struct binary *binary);
/* Takes over `problem`. Returns whether there was none. */
bool search_log(const struct search *search, const char *place, struct error *problem);
/* Takes over `path`. */
struct elf_file *search_open(const struct search *search, char *path, enum trust trust);
struct elf_file *search_download(const struct search *search, bool wants_code,
				 const char *cache_file);
void search_folders(const struct search *search, bool wants_breakpad, str_vec *paths);
const char *cache_file_of(const struct binary *binary);
