#include "buildid/listing.h"

#include <dirent.h>
#include <fcntl.h>

#include "base/draft.h"
#include "base/parallel.h"

void cache_entry_cleanup(struct cache_entry *entry)
{
	free(entry->folder);
	free(entry->path);
	str_vec_cleanup(&entry->files);
}

void cache_entries_cleanup(cache_entry_vec *entries)
{
	vec_each(entry, entries)
		cache_entry_cleanup(entry);
	vec_free(entries);
}

bool cache_parse_entry_name(const char *name, struct cache_key *key, char **path)
{
	const char *last = path_base(name), *stamp = after_prefix(last, "stamp-");
	*key = (struct cache_key){ .stamp = stamp ? (uint32_t)strtoul(stamp, NULL, 16) : 0 };
	if (last == name || (!key->stamp && (strlen(last) < 8 || !build_id_parse(last, &key->id))))
		return false;
	key->path = *path =
		must_asprintf("%s%.*s", *name == '[' ? "" : "/", (int)(last - name - 1), name);
	return true;
}

/* What one worker has found. Folders are named by their place under the root. */
struct finds {
	cache_entry_vec entries;
	str_vec folders;
};

/* A cache can have many thousands of folders, so those of each depth are read side by side. */
struct walk {
	struct loop loop;
	const char *root;
	int root_fd;
	enum list_detail detail;
	str_vec folders;
	struct finds *finds;
};

/* Takes over `entry`. Returns whether `name` is an entry's. */
static bool add_entry(const struct walk *walk, const char *name, struct cache_entry *entry,
		      struct finds *finds)
{
	struct cache_key key;
	if (!cache_parse_entry_name(name, &key, &entry->path)) {
		cache_entry_cleanup(entry);
		return false;
	}
	entry->folder = must_asprintf("%s/%s", walk->root, name);
	entry->id = key.id;
	entry->stamp = key.stamp;
	vec_push(&finds->entries, *entry);
	return true;
}

static bool is_file(int folder, const char *name, struct stat *status)
{
	return fstatat(folder, name, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode);
}

/* Nearly every entry has a binary, and asking for that is quicker than reading the folder. */
static bool holds_binary(int folder, const struct dirent64 *item)
{
	char path[NAME_MAX + sizeof("/" CACHE_ELF)];
	stpcpy(stpcpy(path, item->d_name), "/" CACHE_ELF);
	return item->d_type == DT_DIR && strlen(item->d_name) >= 2 * (size_t)BUILD_ID_MAX &&
	       is_file(folder, path, &(struct stat){ 0 });
}

static void sort_item(const struct walk *walk, const char *name, int folder,
		      const struct dirent64 *item, struct cache_entry *entry, struct finds *finds)
{
	const char *inner = item->d_name;
	if (streq(inner, ".") || streq(inner, "..") ||
	    (!*name && (streq(inner, ".build-id") || streq(inner, CACHE_MISSES))))
		return;
	AUTO(heap) char *path = must_asprintf("%s%s%s", name, *name ? "/" : "", inner);
	struct stat status;
	if (item->d_type == DT_DIR || !is_file(folder, inner, &status)) {
		if (walk->detail == LIST_ALL || !holds_binary(folder, item) ||
		    !add_entry(walk, path, &(struct cache_entry){ 0 }, finds))
			vec_push(&finds->folders, TAKE(path));
	} else if (cache_is_entry_file(inner) || after_prefix(inner, DRAFT_PREFIX)) {
		entry->size += (uint64_t)status.st_size;
		vec_push(&entry->files, must_strdup(inner));
	} else {
		/* Old versions of perf kept the binary where the entry's folder now is. */
		add_entry(walk, path,
			  &(struct cache_entry){ .size = (uint64_t)status.st_size,
						 .used_ns = timespec_ns(status.st_mtim) },
			  finds);
	}
}

static void read_folder(struct loop *loop, size_t index, size_t worker)
{
	const struct walk *walk = container_of(loop, struct walk, loop);
	const char *name = walk->folders.at[index];
	AUTO(fd)
	int folder = openat(walk->root_fd, *name ? name : ".",
			    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct cache_entry entry = { 0 };
	struct stat status;
	char listing[2 * KIB] __attribute__((aligned(8)));
	for (ssize_t size; (size = getdents64(folder, listing, sizeof(listing))) > 0;)
		for (const struct dirent64 *item = (void *)listing;
		     (const char *)item < listing + size;
		     item = (const void *)((const char *)item + item->d_reclen))
			sort_item(walk, name, folder, item, &entry, &walk->finds[worker]);
	if (!entry.files.len)
		return;
	entry.used_ns = fstat(folder, &status) == 0 ? timespec_ns(status.st_mtim) : 0;
	add_entry(walk, name, &entry, &walk->finds[worker]);
}

DEFINE_ORDER(by_folder, struct cache_entry)
{
	/* strverscmp() is slow over the folders that the two share. */
	size_t shared = 0;
	for (size_t at = 0; a->folder[at] && a->folder[at] == b->folder[at]; at++)
		shared = a->folder[at] == '/' ? at : shared;
	return strverscmp(a->folder + shared, b->folder + shared);
}

void cache_list(const char *root, enum list_detail detail, cache_entry_vec *entries)
{
	enum { WORTH_THREADS = 64 };
	AUTO(team) struct team *alone = team_create(1), *team = team_create(0);
	AUTO(heap) struct finds *finds = must_calloc(team_size(team), sizeof(*finds));
	AUTO(fd) int root_fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct walk walk = { { read_folder }, root, root_fd, detail, .finds = finds };
	vec_push(&walk.folders, must_strdup(""));
	while (walk.folders.len) {
		team_run(walk.folders.len < WORTH_THREADS ? alone : team, &walk.loop,
			 walk.folders.len);
		str_vec_cleanup(&walk.folders);
		for (size_t i = 0; i < team_size(team); i++) {
			vec_append(&walk.folders, finds[i].folders.at, finds[i].folders.len);
			vec_append(entries, finds[i].entries.at, finds[i].entries.len);
			vec_free(&finds[i].folders);
			vec_free(&finds[i].entries);
		}
	}
	str_vec_cleanup(&walk.folders);
	vec_sort(entries, by_folder);
}
