#include "symbol/search.h"

#include <errno.h>
#include <fcntl.h>

#include "base/http.h"
#include "buildid/host.h"

struct image *finder_image(struct finder *finder, const struct binary *binary)
{
	HOLD(&finder->lock);
	vec_cover(&finder->images, binary->id);
	struct image **image = &finder->images.at[binary->id];
	if (!*image)
		*image = NEW(struct image);
	return *image;
}

struct search search_start(struct finder *finder, const struct binary *binary)
{
	struct search search = { finder,
				 finder->options,
				 finder_image(finder, binary),
				 { finder->recording,
				   binary,
				   finder->options->access,
				   { .path = binary->path, .stamp = binary->identity.stamp },
				   false,
				   0 } };
	const struct build_id *id = search.image->code ? &search.image->code->build_id
						       : binary_build_id(binary, finder->recording);
	if (id)
		search.wanted.key.id = *id;
	return search;
}

bool search_log(const struct search *search, const char *place, struct error *problem)
{
	vec_push(&search->image->lookups, { url_for_display(place), problem, false });
	return !problem;
}

static bool was_tried(const struct search *search, const char *place)
{
	vec_each(lookup, &search->image->lookups)
		if (streq(lookup->place, place) && (lookup->problem || lookup->is_used))
			return true;
	return false;
}

struct elf_file *search_open(const struct search *search, char *path, enum trust trust)
{
	AUTO(heap) char *owned = path;
	struct elf_file *file = NULL;
	if (was_tried(search, path))
		return NULL;
	search_log(search, path,
		   examine_file(&search->wanted,
				streq(path, VDSO_NAME) ? host_open_vdso() : open_regular(path),
				path, trust, &file));
	if (file && search->options->cache && after_prefix(path, search->options->cache))
		cache_mark_used(path);
	return file;
}

struct elf_file *search_download(const struct search *search, bool wants_code,
				 const char *cache_file)
{
	const char *urls = search->options->debuginfod_urls;
	const struct cache_key *key = &search->wanted.key;
	AUTO(heap) char *stored_at = NULL;
	AUTO(fd) int fd = -1;
	struct elf_file *file = NULL;
	if (!urls || !*urls || !key->id.size)
		return NULL;
	AUTO(heap)
	char *place = must_asprintf("%s (%s)", urls, wants_code ? "executable" : "debuginfo");
	struct error *problem = servers_ask_debuginfod(search->finder->servers, urls, &key->id,
						       wants_code, &fd, &stored_at);
	problem = problem ? problem
			  : examine_file(&search->wanted, fcntl(fd, F_DUPFD_CLOEXEC, 0), stored_at,
					 TRUST_USER, &file);
	if (problem && stored_at)
		unlink(stored_at);
	if (search_log(search, place, problem) && search->options->cache)
		error_free(cache_add_elf(search->options->cache, key, cache_file, fd));
	return file;
}

void search_folders(const struct search *search, bool wants_breakpad, str_vec *paths)
{
	if (!search->wanted.key.id.size || !search->options->folders.len)
		return;
	HOLD(&search->finder->folders_lock);
	folders_find(&search->finder->folders, &search->options->folders, &search->wanted.key.id,
		     wants_breakpad, paths);
	for (size_t i = 0; !paths->len && i < search->options->folders.len; i++)
		if (!was_tried(search, search->options->folders.at[i]))
			search_log(search, search->options->folders.at[i],
				   error_system(ENOENT, "no file in it has this id"));
}

const char *cache_file_of(const struct binary *binary)
{
	return binary->kind == BINARY_VDSO ? CACHE_VDSO : CACHE_ELF;
}
