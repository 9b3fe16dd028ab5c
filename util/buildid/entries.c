#include "buildid/entries.h"

#include <errno.h>
#include <fcntl.h>

#include "base/draft.h"
#include "elf/elf_file.h"

#define LARGE_CACHE (UINT64_C(10) << 30)
#define LITTER_AGE_NS (3600 * NS_PER_SEC)

static struct error *verify_elf(const struct cache_entry *entry, const char *path)
{
	AUTO(elf_file) struct elf_file *file = NULL;
	const int fd = open_regular(path);
	size_t sections = 0;
	GElf_Ehdr header;
	if (fd < 0)
		return error_system(errno, "cannot read it");
	TRY(elf_file_open(fd, path, ELF_COPIED, &file));
	if (entry->id.size && !build_id_equal(&file->build_id, &entry->id))
		return error_new("its build-id is %s", file->build_id.size
							       ? build_id_text(&file->build_id).text
							       : "missing");
	if (!entry->id.size && elf_stamp(file) != entry->stamp)
		return error_new("its contents have changed");
	if (gelf_getehdr(file->elf, &header) && header.e_shoff &&
	    (elf_getshdrnum(file->elf, &sections) != 0 || !sections))
		return error_new("it is cut short");
	return NULL;
}

struct error *cache_verify(const struct cache_entry *entry)
{
	if (!entry->files.len)
		return verify_elf(entry, entry->folder);
	vec_each(name, &entry->files) {
		AUTO(heap) char *path = must_asprintf("%s/%s", entry->folder, *name);
		struct error *error = cache_is_elf_file(*name) ? verify_elf(entry, path) : NULL;
		if (error)
			return error_context(error, "%s", *name);
	}
	return NULL;
}

struct error *cache_remove(const char *root, const struct cache_entry *entry)
{
	AUTO(heap) char *link = entry->id.size ? build_id_path(root, &entry->id, "") : NULL;
	AUTO(heap) char *folder = must_strdup(entry->folder);
	vec_each(name, &entry->files) {
		AUTO(heap) char *path = must_asprintf("%s/%s", entry->folder, *name);
		if (unlink(path) != 0 && errno != ENOENT)
			return error_system(errno, "cannot remove %s", path);
	}
	if (!entry->files.len && unlink(folder) != 0 && errno != ENOENT)
		return error_system(errno, "cannot remove %s", folder);
	for (rmdir(folder);
	     (*strrchr(folder, '/') = '\0', strlen(folder) > strlen(root)) && rmdir(folder) == 0;)
		;
	/* The link may be another path's, for the same binary. */
	if (link && access(link, F_OK) != 0)
		unlink(link);
	return NULL;
}

DEFINE_ORDER(least_recent_first, struct cache_entry)
{
	return a->used_ns != b->used_ns ? ORDER(a->used_ns, b->used_ns)
					: strcmp(a->folder, b->folder);
}

static uint64_t total_size(const cache_entry_vec *entries)
{
	uint64_t size = 0;
	vec_each(entry, entries)
		size += entry->size;
	return size;
}

void cache_choose_evictions(cache_entry_vec *entries, struct cache_limits limits)
{
	const uint64_t now = realtime_ns();
	uint64_t size = total_size(entries);
	size_t evicted = 0;
	vec_sort(entries, least_recent_first);
	for (; evicted < entries->len; size -= entries->at[evicted++].size)
		if ((!limits.size || size <= limits.size) &&
		    (!limits.age_ns || entries->at[evicted].used_ns + limits.age_ns >= now))
			break;
	while (entries->len > evicted)
		cache_entry_cleanup(&entries->at[--entries->len]);
}

static void remove_if_old(const char *folder, const char *name)
{
	AUTO(heap) char *path = must_asprintf("%s/%s", folder, name);
	struct stat status;
	if (lstat(path, &status) == 0 &&
	    timespec_ns(status.st_mtim) + LITTER_AGE_NS < realtime_ns())
		unlink(path);
}

void cache_sweep(const char *root)
{
	AUTO(cache_entries) cache_entry_vec entries = { 0 };
	AUTO(heap) char *misses = must_asprintf("%s/" CACHE_MISSES, root);
	AUTO(str_vec) str_vec markers = { 0 };
	cache_list(root, LIST_ALL, &entries);
	vec_each(entry, &entries)
		vec_each(name, &entry->files)
			if (after_prefix(*name, DRAFT_PREFIX))
				remove_if_old(entry->folder, *name);
	list_folder_at(AT_FDCWD, misses, &markers);
	vec_each(name, &markers)
		remove_if_old(misses, *name);
	for (unsigned first = 0; first < 256; first++) {
		AUTO(heap) char *folder = must_asprintf("%s/.build-id/%02x", root, first);
		AUTO(str_vec) str_vec links = { 0 };
		list_folder_at(AT_FDCWD, folder, &links);
		vec_each(name, &links) {
			AUTO(heap) char *link = must_asprintf("%s/%s", folder, *name);
			if (access(link, F_OK) != 0 && errno == ENOENT)
				unlink(link);
		}
	}
}

/* Adding up a large cache takes longer than a short recording does, and a warning can wait. */
static bool is_time_to_measure(const char *root)
{
	AUTO(heap) char *marker = must_asprintf("%s/.measured", root);
	struct stat status;
	if (stat(marker, &status) == 0 &&
	    realtime_ns() - timespec_ns(status.st_mtim) < LITTER_AGE_NS)
		return false;
	AUTO(fd) int fd = open(marker, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	return true;
}

void cache_mind_size(const char *root, uint64_t cap, uint64_t spared_since_ns, note_vec *notes)
{
	AUTO(cache_entries) cache_entry_vec entries = { 0 };
	if (!cap && !is_time_to_measure(root))
		return;
	cache_list(root, LIST_ALL, &entries);
	if (!cap && total_size(&entries) > LARGE_CACHE) {
		note_add(notes, "large-cache", "the cache in %s has grown to %s", root,
			 human_size(total_size(&entries)).text);
		note_hint(notes,
			  "trim it with `tprof buildid gc --max-size 5G`, or set buildid.max-size");
	}
	cache_choose_evictions(&entries, (struct cache_limits){ .size = cap });
	vec_each(entry, &entries)
		if (entry->used_ns + NS_PER_SEC < spared_since_ns)
			error_free(cache_remove(root, entry));
}
