#include "buildid/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/draft.h"
#include "base/library.h"
#include "buildid/entries.h"

#define ARCHIVE_FUNCTIONS(each)                                                                  \
	each(archive_write_new) each(archive_write_set_format_pax_restricted) each(              \
		archive_write_add_filter_by_name) each(archive_write_open_fd)                    \
		each(archive_write_header) each(archive_write_data) each(                        \
			archive_write_close) each(archive_write_free) each(archive_error_string) \
			each(archive_entry_new) each(archive_entry_free) each(                   \
				archive_entry_set_pathname) each(archive_entry_set_mode)         \
				each(archive_entry_set_size) each(archive_entry_set_mtime) each( \
					archive_entry_set_symlink) each(archive_entry_pathname)  \
					each(archive_entry_filetype) each(                       \
						archive_entry_size) each(archive_read_new)       \
						each(archive_read_support_filter_all) each(      \
							archive_read_support_format_tar)         \
							each(archive_read_open_fd) each(         \
								archive_read_next_header)        \
								each(archive_read_data_into_fd)  \
									each(archive_read_free)
DEFINE_LIBRARY(tar, "libarchive.so.13", "libarchive13", ARCHIVE_FUNCTIONS)

#define LARGEST_MEMBER (INT64_C(16) << 30)

void archive_items_cleanup(archive_item_vec *items)
{
	vec_each(item, items)
		mapped_file_cleanup(&item->owned);
	vec_free(items);
}

static struct error *failure_of(const struct tar *api, struct archive *archive, const char *action,
				const char *path)
{
	const char *cause = api->archive_error_string(archive);
	return error_new("cannot %s %s: %s", action, path, cause ? cause : "it is damaged");
}

static bool add_header(const struct tar *api, struct archive *archive, const char *name,
		       mode_t mode, int64_t size, const char *target)
{
	struct archive_entry *entry = must_have(api->archive_entry_new());
	api->archive_entry_set_pathname(entry, name);
	api->archive_entry_set_mode(entry, mode);
	api->archive_entry_set_size(entry, size);
	api->archive_entry_set_mtime(entry, (time_t)(realtime_ns() / NS_PER_SEC), 0);
	if (target)
		api->archive_entry_set_symlink(entry, target);
	const bool ok = api->archive_write_header(archive, entry) >= ARCHIVE_WARN;
	api->archive_entry_free(entry);
	return ok;
}

static bool add_item(const struct tar *api, struct archive *archive,
		     const struct archive_item *item, bool starts_entry)
{
	AUTO(heap) char *entry = cache_entry_name(&item->key);
	AUTO(heap) char *name = must_asprintf("%s/%s", entry, item->file);
	AUTO(heap) char *target = must_asprintf("../../%s", entry);
	AUTO(heap) char *link = build_id_path(".", &item->key.id, "");
	if (starts_entry && item->key.id.size &&
	    !add_header(api, archive, link + strlen("./"), S_IFLNK | 0777, 0, target))
		return false;
	if (!add_header(api, archive, name, S_IFREG | 0644, (int64_t)cursor_left(&item->contents),
			NULL))
		return false;
	for (struct cursor rest = item->contents; cursor_left(&rest);) {
		const size_t size = MIN(cursor_left(&rest), MIB);
		if (api->archive_write_data(archive, cursor_take(&rest, size), size) !=
		    (ssize_t)size)
			return false;
	}
	return true;
}

struct error *archive_write(const char *path, const archive_item_vec *items)
{
	const char *filter = ends_with(path, "gz")     ? "gzip"
			     : ends_with(path, "xz")   ? "xz"
			     : ends_with(path, "zst")  ? "zstd"
			     : ends_with(path, ".tar") ? NULL
						       : "bzip2";
	struct tar api;
	TRY(tar_load(&api));
	AUTO(draft) struct draft draft = NO_DRAFT;
	int code = draft_open(&draft, path);
	if (code)
		return error_system(code, "cannot create %s", path);
	struct archive *archive = must_have(api.archive_write_new());
	bool ok =
		api.archive_write_set_format_pax_restricted(archive) == ARCHIVE_OK &&
		(!filter || api.archive_write_add_filter_by_name(archive, filter) == ARCHIVE_OK) &&
		api.archive_write_open_fd(archive, draft.fd) == ARCHIVE_OK;
	vec_each(item, items)
		ok = ok && add_item(&api, archive, item,
				    item == items->at ||
					    !build_id_equal(&item->key.id, &item[-1].key.id));
	struct error *error = ok && api.archive_write_close(archive) == ARCHIVE_OK
				      ? NULL
				      : failure_of(&api, archive, "write", path);
	api.archive_write_free(archive);
	code = error ? 0 : draft_publish(&draft);
	return code ? error_system(code, "cannot create %s", path) : error;
}

/* The member's own path is never used: the cache works out a place from the key. */
static struct error *add_member(const char *root, const char *name, int fd, str_vec *added,
				note_vec *notes)
{
	const bool is_in_folder = cache_is_entry_file(path_base(name));
	const char *file = is_in_folder ? path_base(name) : CACHE_ELF;
	AUTO(heap) char *entry = is_in_folder ? path_folder(name) : must_strdup(name);
	AUTO(heap) char *path = NULL;
	AUTO(vec) byte_buf text = { 0 };
	struct cache_key key;
	/* Nothing could check it, and it can be made again. */
	if (streq(file, CACHE_DWARF))
		return NULL;
	if (!cache_parse_entry_name(entry + (after_prefix(entry, "./") ? 2 : 0), &key, &path)) {
		note_add(notes, "not-an-entry", "left out %s, which is not part of a cache entry",
			 name);
		return NULL;
	}
	struct error *error = cache_is_elf_file(file) ? cache_add_elf(root, &key, file, fd)
			      : lseek(fd, 0, SEEK_SET) == 0 && read_all(fd, 1024 * MIB, &text) == 0
				      ? cache_add_bytes(root, &key, file, text.at, text.len)
				      : error_new("%s is too large", name);
	if (error && !error->code) {
		error_free(error);
		note_add(notes, "wrong-id", "left out %s, which does not have the id in its name",
			 name);
		return NULL;
	}
	if (!error)
		vec_push(added, must_strdup(name));
	return error;
}

struct error *archive_unpack(const char *path, const char *root, str_vec *added, note_vec *notes)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error *error = NULL;
	struct archive_entry *entry;
	struct tar api;
	if (fd < 0)
		return error_system(errno, "cannot open %s", path);
	TRY(tar_load(&api));
	struct archive *archive = must_have(api.archive_read_new());
	api.archive_read_support_filter_all(archive);
	api.archive_read_support_format_tar(archive);
	int result = api.archive_read_open_fd(archive, fd, 64 * KIB);
	while (!error && result >= ARCHIVE_WARN &&
	       (result = api.archive_read_next_header(archive, &entry)) != ARCHIVE_EOF &&
	       result >= ARCHIVE_WARN) {
		const char *name = api.archive_entry_pathname(entry);
		if (!name || api.archive_entry_filetype(entry) != AE_IFREG ||
		    !api.archive_entry_size(entry))
			continue;
		AUTO(fd) int member = memfd_create("member", MFD_CLOEXEC);
		if (api.archive_entry_size(entry) > LARGEST_MEMBER)
			error = error_new("%s in %s is larger than 16 GiB", name, path);
		else if ((result = api.archive_read_data_into_fd(archive, member)) >= ARCHIVE_WARN)
			error = add_member(root, name, member, added, notes);
	}
	if (!error && result != ARCHIVE_EOF)
		error = error_hint(failure_of(&api, archive, "read", path),
				   "it should come from `tprof buildid archive` or `perf archive`");
	api.archive_read_free(archive);
	return error;
}
