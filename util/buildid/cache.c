#include "buildid/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include "base/draft.h"
#include "base/person.h"
#include "elf/elf_file.h"

/* Binaries from private folders stay private. */
enum { FOLDER_MODE = 0700 };

char *cache_root(const char *configured)
{
	if (configured && *configured)
		return streq(configured, "/dev/null") ? NULL : must_strdup(configured);
	const struct person person = person_current();
	AUTO(heap) char *home = person_home(&person);
	return home ? must_asprintf("%s/.debug", home) : NULL;
}

char *build_id_path(const char *folder, const struct build_id *id, const char *suffix)
{
	const struct build_id_text hex = build_id_text(id);
	return must_asprintf("%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2, suffix);
}

bool cache_is_elf_file(const char *name)
{
	return streq(name, CACHE_ELF) || streq(name, CACHE_DEBUG) || streq(name, CACHE_VDSO);
}

bool cache_is_entry_file(const char *name)
{
	return cache_is_elf_file(name) || streq(name, CACHE_KALLSYMS) ||
	       streq(name, CACHE_BREAKPAD) || streq(name, CACHE_JIT) || streq(name, CACHE_DWARF) ||
	       streq(name, "probes");
}

void cache_mark_used(const char *path)
{
	AUTO(heap) char *folder = path_folder(path);
	utimensat(AT_FDCWD, folder, NULL, 0);
}

/* No path can lead out of the cache, or into its links.
 */
char *cache_entry_name(const struct cache_key *key)
{
	AUTO(str_vec) str_vec parts = { 0 };
	byte_buf name = { 0 };
	str_vec_split(&parts, key->path, "/");
	vec_each(part, &parts)
		buf_printf(&name, "%s%s/",
			   streq(*part, "..") || streq(*part, ".") || streq(*part, ".build-id") ||
					   streq(*part, CACHE_MISSES)
				   ? "_"
				   : "",
			   *part);
	if (key->id.size)
		buf_str(&name, build_id_text(&key->id).text);
	else
		buf_printf(&name, "stamp-%08x", key->stamp);
	return buf_cstr(&name);
}

char *cache_file_path(const char *root, const struct cache_key *key, const char *file)
{
	struct stat status;
	if (!key->id.size) {
		AUTO(heap) char *entry = cache_entry_name(key);
		return must_asprintf("%s/%s/%s", root, entry, file);
	}
	AUTO(heap) char *link = build_id_path(root, &key->id, "");
	/* Old versions of perf kept the binary where the entry's folder now is. */
	if (!streq(file, CACHE_DEBUG) && !streq(file, CACHE_BREAKPAD) &&
	    !streq(file, CACHE_DWARF) && stat(link, &status) == 0 && S_ISREG(status.st_mode))
		return TAKE(link);
	return must_asprintf("%s/%s", link, file);
}

static bool is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Returns the folder in which the entry's files go. An id that is already there keeps its folder.
 */
static int make_entry(const char *root, const struct cache_key *key, char **folder)
{
	AUTO(heap) char *entry = cache_entry_name(key);
	AUTO(heap) char *link = key->id.size ? build_id_path(root, &key->id, "") : NULL;
	if (link && is_folder(link)) {
		*folder = TAKE(link);
		return 0;
	}
	*folder = must_asprintf("%s/%s", root, entry);
	unlink(*folder); /* an entry in the old layout */
	int failure = make_folders(*folder, FOLDER_MODE);
	if (failure || !link)
		return failure;
	AUTO(heap) char *link_folder = path_folder(link);
	AUTO(heap) char *target = must_asprintf("../../%s", entry);
	if ((failure = make_folders(link_folder, FOLDER_MODE)))
		return failure;
	if (!is_folder(link))
		unlink(link);
	return symlink(target, link) == 0 || errno == EEXIST ? 0 : errno;
}

static int draft_start(struct draft *draft, const char *root, const struct cache_key *key,
		       const char *file)
{
	AUTO(heap) char *folder = NULL;
	const int failure = make_entry(root, key, &folder);
	if (failure)
		return failure;
	AUTO(heap) char *path = must_asprintf("%s/%s", folder, file);
	return draft_open(draft, path);
}

static struct error *cannot_save(int failure, const char *root, const struct cache_key *key)
{
	if (!failure)
		return NULL;
	return error_hint(error_system(failure, "cannot save %s in %s", key->path, root),
			  "set buildid.dir to a writable folder with free space");
}

struct error *cache_add_bytes(const char *root, const struct cache_key *key, const char *file,
			      const char *bytes, size_t size)
{
	AUTO(draft) struct draft draft = NO_DRAFT;
	int failure = draft_start(&draft, root, key, file);
	failure = failure ? failure : write_all(draft.fd, bytes, size);
	return cannot_save(failure ? failure : draft_publish(&draft), root, key);
}

static bool matches_key(int fd, const struct cache_key *key)
{
	AUTO(elf_file) struct elf_file *file = NULL;
	if (error_discard(
		    elf_file_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), key->path, ELF_COPIED, &file)))
		return false;
	return key->id.size ? build_id_equal(&file->build_id, &key->id)
			    : elf_stamp(file) == key->stamp;
}

/* One of perf's hard links is no copy: overwriting the original would destroy it. */
static bool has_sound_copy(const char *root, const struct cache_key *key, const char *file,
			   const struct stat *source)
{
	AUTO(heap) char *path = cache_file_path(root, key, file);
	AUTO(fd) int fd = open_regular(path);
	struct stat saved;
	if (fd >= 0)
		cache_mark_used(path);
	return fd >= 0 && fstat(fd, &saved) == 0 && saved.st_size >= source->st_size &&
	       (saved.st_ino != source->st_ino || saved.st_dev != source->st_dev ||
		saved.st_nlink == 1) &&
	       matches_key(fd, key);
}

static int copy_contents(int from, int to, off_t size)
{
	if (ioctl(to, FICLONE, from) == 0)
		return 0;
	for (off_t offset = 0; offset < size;) {
		const ssize_t copied = sendfile(to, from, &offset, (size_t)(size - offset));
		if (copied <= 0)
			return copied < 0 ? errno : 0;
	}
	return 0;
}

struct error *cache_add_elf(const char *root, const struct cache_key *key, const char *file, int fd)
{
	AUTO(draft) struct draft draft = NO_DRAFT;
	struct stat before, after;
	if (fstat(fd, &before) != 0)
		return cannot_save(errno, root, key);
	if (has_sound_copy(root, key, file, &before))
		return NULL;
	int failure = draft_start(&draft, root, key, file);
	failure = failure ? failure : copy_contents(fd, draft.fd, before.st_size);
	if (failure)
		return cannot_save(failure, root, key);
	if (fstat(fd, &after) != 0 || !same_contents(&before, &after) ||
	    !matches_key(draft.fd, key))
		return error_new("%s was overwritten before it could be saved", key->path);
	return cannot_save(draft_publish(&draft), root, key);
}
