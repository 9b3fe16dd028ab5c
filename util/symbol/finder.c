#include "symbol/finder.h"

#include <errno.h>

#include "symbol/search.h"

/* Takes over `file`, which may be NULL. */

static void offer_code(const struct search *search, struct elf_file *file)
{
	AUTO(elf_file) struct elf_file *offered = file;
	if (!file || !elf_has_code(file))
		return;
	search->image->code = TAKE(offered);
	vec_last(&search->image->lookups)->is_used = true;
}

static void try_code(const struct search *search, char *path, enum trust trust)
{
	if (search->image->code)
		free(path);
	else
		offer_code(search, search_open(search, path, trust));
}

void finder_provide(struct finder *finder, const struct binary *binary, struct elf_file *file)
{
	struct image *image = finder_image(finder, binary);
	if (image->has_sought_code) {
		elf_file_close(file);
		return;
	}
	image->code = file;
	image->has_sought_code = true;
}

struct elf_file *finder_code(struct finder *finder, const struct binary *binary)
{
	const struct symbol_options *options = finder->options;
	struct image *image = finder_image(finder, binary);
	AUTO(str_vec) str_vec builds = { 0 };
	if (image->has_sought_code || !binary_is_file(binary))
		return image->code;
	image->has_sought_code = true;
	const struct search search = search_start(finder, binary);
	if (options->symfs && *binary->path)
		try_code(&search,
			 must_asprintf("%s/%s", options->symfs,
				       binary->path + (binary->path[0] == '/')),
			 TRUST_USER);
	if (binary->path[0] == '/' || binary->kind == BINARY_VDSO)
		try_code(&search, must_strdup(binary->path), TRUST_IF_UNTOUCHED);
	if (options->cache && (search.wanted.key.id.size || search.wanted.key.stamp))
		try_code(&search,
			 cache_file_path(options->cache, &search.wanted.key, cache_file_of(binary)),
			 TRUST_USER);
	if (!image->code)
		search_folders(&search, false, &builds);
	vec_each(path, &builds)
		try_code(&search, TAKE(*path), TRUST_USER);
	if (!image->code && binary->kind == BINARY_FILE)
		offer_code(&search, search_download(&search, true, CACHE_ELF));
	return image->code;
}

void finder_trim(struct finder *finder, const struct binary *binary)
{
	const struct image *image = finder_image(finder, binary);
	const struct elf_file *const files[] = { image->code, image->debug, image->shared };
	array_each(file, files)
		if (*file)
			mapped_file_trim(&(*file)->mapping);
}

const lookup_vec *finder_lookups(struct finder *finder, const struct binary *binary)
{
	return &finder_image(finder, binary)->lookups;
}

struct error *finder_problem(struct finder *finder, const struct binary *binary)
{
	const struct image *image = finder_image(finder, binary);
	const struct lookup *absent = NULL;
	vec_each(lookup, &image->lookups) {
		const struct error *problem = lookup->problem;
		if (problem && problem->code != ENOENT && problem->code != ENOTDIR &&
		    !(image->code && streq(lookup->place, binary->path))) {
			struct error *copy = error_new("%s: %s", lookup->place, problem->message);
			return error_hint(
				copy, "%s",
				problem->hint
					? problem->hint
					: "`tprof buildid why` shows each place that was tried");
		}
		absent = absent || !problem ? absent : lookup;
	}
	if (image->code || !absent || !binary_is_file(binary))
		return NULL;
	return error_hint(error_new("%s: %s", absent->place, absent->problem->message),
			  "bring its symbols with `tprof buildid archive`, or point --symfs or "
			  "symbols.path at a copy");
}

bool finder_has_servers(const struct finder *finder)
{
	return finder->options->breakpad_servers.len ||
	       (finder->options->debuginfod_urls && *finder->options->debuginfod_urls);
}

void finder_add_notes(struct finder *finder, note_vec *notes)
{
	servers_add_notes(finder->servers, notes);
}

static struct elf_file *source_code(struct code_source *source, const struct binary *binary)
{
	return finder_code(container_of(source, struct finder, source), binary);
}

static struct elf_file *source_debug(struct code_source *source, const struct binary *binary)
{
	return finder_debug(container_of(source, struct finder, source), binary);
}

struct code_source *finder_code_source(struct finder *finder)
{
	return &finder->source;
}

struct finder *finder_create(const struct recording *recording,
			     const struct symbol_options *options)
{
	struct finder *finder = NEW(struct finder);
	*finder = (struct finder){ .source = { source_code, source_debug },
				   .recording = recording,
				   .options = options,
				   .servers = servers_create(options->cache) };
	pthread_mutex_init(&finder->lock, NULL);
	pthread_mutex_init(&finder->folders_lock, NULL);
	return finder;
}

static void image_destroy(struct image *image)
{
	elf_file_cleanup(&image->code);
	elf_file_cleanup(&image->debug);
	elf_file_cleanup(&image->shared);
	breakpad_cleanup(&image->breakpad);
	vec_each(lookup, &image->lookups) {
		free(lookup->place);
		error_free(lookup->problem);
	}
	vec_free(&image->lookups);
	free(image);
}

void finder_destroy(struct finder *finder)
{
	vec_each(image, &finder->images)
		if (*image)
			image_destroy(*image);
	vec_free(&finder->images);
	folders_cleanup(&finder->folders);
	servers_destroy(finder->servers);
	free(finder);
}
