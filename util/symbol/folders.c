#include "symbol/folders.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/hash.h"
#include "elf/elf_file.h"
#include "symbol/breakpad.h"

enum { DEEPEST_FOLDER = 24, MOST_ENTRIES = 1000000 };

static uint32_t *first_with(struct folders *folders, const char *debug_id)
{
	const XXH128_hash_t hash = XXH3_128bits(debug_id, strlen(debug_id));
	return idmap_entry(&folders->first_by_id, hash.low64, hash.high64);
}

/* Spares opening the sources and objects that make up most of a build tree. */
static bool may_hold_symbols(const char *name)
{
	static const char *const others[] = { ".o",  ".obj", ".a",    ".d",   ".c",	".h",
					      ".cc", ".cpp", ".hpp",  ".rs",  ".rlib",	".rmeta",
					      ".py", ".js",  ".json", ".txt", ".cmake", ".dwo" };
	array_each(suffix, others)
		if (ends_with(name, *suffix))
			return false;
	return true;
}

static void add_file(struct folders *folders, const char *path)
{
	AUTO(fd) int fd = open_regular(path);
	AUTO(elf_file) struct elf_file *file = NULL;
	char head[256] = "";
	if (fd < 0 || read(fd, head, sizeof(head) - 1) < 4)
		return;
	struct debug_id id = breakpad_stated_id(head);
	const bool is_breakpad = id.text[0];
	if (after_prefix(head, ELFMAG) &&
	    !error_discard(elf_file_open(take_fd(&fd), path, ELF_MAPPED, &file)) &&
	    file->build_id.size)
		id = breakpad_debug_id(&file->build_id);
	if (!id.text[0])
		return;
	uint32_t *first = first_with(folders, id.text);
	vec_push(&folders->files, { must_strdup(path), is_breakpad, *first });
	*first = (uint32_t)folders->files.len - 1;
}

static void walk(struct folders *folders, const char *path, unsigned depth, size_t *budget)
{
	AUTO(str_vec) str_vec names = { 0 };
	struct stat status;
	if (!*budget || (depth ? lstat : stat)(path, &status) != 0)
		return;
	--*budget;
	if (!S_ISDIR(status.st_mode)) {
		add_file(folders, path);
		return;
	}
	if (depth < DEEPEST_FOLDER)
		list_folder_at(AT_FDCWD, path, &names);
	vec_each(name, &names) {
		AUTO(heap) char *inner = must_asprintf("%s/%s", path, *name);
		if (may_hold_symbols(*name) && !streq(*name, ".git"))
			walk(folders, inner, depth + 1, budget);
	}
}

void folders_find(struct folders *folders, const str_vec *roots, const struct build_id *id,
		  bool wants_breakpad, str_vec *paths)
{
	size_t budget = MOST_ENTRIES;
	for (size_t i = 0; !folders->was_walked && i < roots->len; i++)
		walk(folders, roots->at[i], 0, &budget);
	folders->was_walked = true;
	for (uint32_t at = *first_with(folders, breakpad_debug_id(id).text); at != NO_ID;
	     at = folders->files.at[at].next)
		if (folders->files.at[at].is_breakpad == wants_breakpad)
			vec_push(paths, must_strdup(folders->files.at[at].path));
}

void folders_cleanup(struct folders *folders)
{
	vec_each(file, &folders->files)
		free(file->path);
	vec_free(&folders->files);
	idmap_cleanup(&folders->first_by_id);
}
