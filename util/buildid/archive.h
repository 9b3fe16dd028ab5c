/* Archives of cache entries, laid out as `perf archive` does. */
#pragma once

#include "base/file.h"
#include "buildid/cache.h"

/* A file for an archive, and its place there. */
struct archive_item {
	struct cache_key key;
	const char *file;
	struct cursor contents;
	struct mapped_file owned; /* unless the contents are borrowed */
};
typedef VEC(struct archive_item) archive_item_vec;

void archive_items_cleanup(archive_item_vec *items);

/* The name's ending picks the compression: .gz, .xz, .zst, .tar, or else bzip2. An entry's files
 * must lie together. */
MUST_USE struct error *archive_write(const char *path, const archive_item_vec *items);
/* Adds the archive's entries to the cache, each checked against its id, and names them in `added`.
 */
MUST_USE struct error *archive_unpack(const char *path, const char *root, str_vec *added,
				      note_vec *notes);
