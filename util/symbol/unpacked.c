#include "symbol/unpacked.h"

#include "base/person.h"
#include "buildid/cache.h"

/* The smaller are quick to unpack again, and the larger would swell the cache. */
#define SMALLEST_KEPT (128 * KIB)
#define LARGEST_KEPT (512 * MIB)

void debug_sections_open_cached(struct debug_sections *sections, struct elf_file *file,
				const char *cache)
{
	const struct cache_key key = { .path = file->path, .id = file->build_id };
	AUTO(heap)
	char *path = cache && key.id.size ? cache_file_path(cache, &key, CACHE_DWARF) : NULL;
	AUTO(fd) int saved = path ? open_regular(path) : -1;
	debug_sections_open(sections, file, saved);
	if (!path || !sections->image || sections->size < SMALLEST_KEPT ||
	    sections->size > LARGEST_KEPT)
		return;
	AUTO(heap) char *entry = path_folder(path);
	const struct person person = person_current();
	person_adopt_for_files(&person);
	if (eaccess(entry, W_OK | X_OK) == 0)
		error_free(
			cache_add_bytes(cache, &key, CACHE_DWARF, sections->image, sections->size));
	person_leave(&person);
}
