#include "symbol/finder.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <zlib.h>

#include "base/file.h"
#include "base/parallel.h"
#include "buildid/cache.h"
#include "buildid/host.h"

struct image {
	bool has_sought_code, has_sought_debug;
	struct elf_file *code, *debug;
	struct error *problem;
};

struct finder {
	struct code_source source;
	const struct recording *recording;
	const struct symbol_options *options;
	pthread_mutex_t lock;
	VEC(struct image *) images;
};

/* One binary's search. */
struct search {
	const struct finder *finder;
	const struct binary *binary;
	struct image *image;
	struct cache_key key; /* what a file must match; it may be empty */
	bool has_checksum;    /* from a debuglink */
	uint32_t checksum;
};

static struct image *image_of(struct finder *finder, const struct binary *binary)
{
	HOLD(&finder->lock);
	vec_cover(&finder->images, binary->id);
	struct image **image = &finder->images.at[binary->id];
	if (!*image)
		*image = NEW(struct image);
	return *image;
}

static struct search start_search(struct finder *finder, const struct binary *binary)
{
	struct search search = { .finder = finder,
				 .binary = binary,
				 .image = image_of(finder, binary),
				 .key = { .path = binary->path, .stamp = binary->identity.stamp } };
	const struct build_id *id = search.image->code ? &search.image->code->build_id
						       : binary_build_id(binary, finder->recording);
	if (id)
		search.key.id = *id;
	return search;
}

static struct error *changed(struct error *error)
{
	return error_hint(error, "record again, or point --symfs at a copy of the binary that ran");
}

/* With nothing to identify a file by, it must be the very one that was mapped, and untouched since.
 */
static struct error *check_untouched(const struct search *search, int fd)
{
	const struct recording *recording = search->finder->recording;
	const struct file_identity *identity = &search->binary->identity;
	struct stat status;
	long generation = 0;
	if (fstat(fd, &status) != 0)
		return error_system(errno, "cannot examine it");
	const bool is_same_inode =
		identity->inode && identity->inode == status.st_ino &&
		(!identity->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) != 0 ||
		 (uint32_t)generation == identity->generation);
	const bool has_generation = is_same_inode && identity->generation && generation;
	if (!recording_is_from_here(recording) && !has_generation)
		return error_hint(error_new("the recording has no build-id for it, and may come "
					    "from another machine"),
				  "point --symfs at a copy of that machine's files");
	if (search->binary->kind == BINARY_VDSO)
		return is_compat_address(search->binary->start) == (sizeof(long) == 4)
			       ? NULL
			       : error_new("the recording has no build-id for this 32-bit vDSO");
	/* Gaining a hard link, as perf's cache gives it, changes a file's ctime but not its
	 * contents. */
	const uint64_t touched = timespec_ns(status.st_nlink > 1 ? status.st_mtim : status.st_ctim);
	if ((identity->inode && !is_same_inode) || touched > recording->ended_by_ns)
		return changed(error_new("it has changed since the recording"));
	return NULL;
}

static uint32_t checksum_of(const struct elf_file *file)
{
	size_t size = 0;
	const char *contents = elf_rawfile(file->elf, &size);
	return (uint32_t)crc32_z(0, (const Bytef *)contents, size);
}

static struct error *check_contents(const struct search *search, const struct elf_file *file)
{
	const struct cache_key *key = &search->key;
	if (key->id.size && !build_id_equal(&key->id, &file->build_id))
		return changed(error_new(
			"it is another build: its build-id is %s, and the recording's is %s",
			file->build_id.size ? build_id_text(&file->build_id).text : "missing",
			build_id_text(&key->id).text));
	if (key->id.size)
		return NULL;
	if (search->has_checksum)
		return checksum_of(file) == search->checksum
			       ? NULL
			       : changed(error_new("it does not match the binary's debuglink"));
	if (key->stamp == STAMP_OF_LOST_FILE)
		return changed(
			error_new("it was replaced or deleted before the recorder could read it"));
	if (key->stamp && key->stamp != elf_stamp(file))
		return changed(error_new("it has changed since the recording"));
	return NULL;
}

enum trust { TRUST_IF_UNTOUCHED, TRUST_USER };

/* Takes over `fd`, which is -1 with errno set when opening failed. */
static struct error *examine(const struct search *search, int fd, const char *path,
			     enum trust trust, struct elf_file **result)
{
	AUTO(elf_file) struct elf_file *file = NULL;
	AUTO(fd) int owned = fd;
	if (fd < 0)
		return error_system(errno, "cannot open it");
	if (!search->key.id.size && !search->key.stamp && !search->has_checksum &&
	    trust == TRUST_IF_UNTOUCHED)
		TRY(check_untouched(search, fd));
	TRY(elf_file_open(take_fd(&owned), path, search->finder->options->access, &file));
	TRY(check_contents(search, file));
	*result = TAKE(file);
	return NULL;
}

static bool is_absence(const struct error *error)
{
	return error->code == ENOENT || error->code == ENOTDIR;
}

/* Keeps the first reason, unless that was only a missing file. */
static void remember_problem(const struct search *search, const char *path, struct error *error)
{
	struct error **problem = &search->image->problem;
	if (*problem && (!is_absence(*problem) || is_absence(error))) {
		error_free(error);
		return;
	}
	error_free(*problem);
	*problem = error_context(error, "%s", path);
	if (is_absence(error))
		*problem = error_hint(*problem,
				      "point --symfs at a copy of the recorded machine's files");
}

/* Takes over `path`. */
static void try_code(const struct search *search, char *path, enum trust trust)
{
	AUTO(heap) char *owned = path;
	AUTO(elf_file) struct elf_file *file = NULL;
	if (search->image->code)
		return;
	struct error *error =
		examine(search, streq(path, VDSO_NAME) ? host_open_vdso() : open_regular(path),
			path, trust, &file);
	if (error)
		remember_problem(search, path, error);
	else if (elf_has_code(file))
		search->image->code = TAKE(file);
}

static const char *cache_file_of(const struct binary *binary)
{
	return binary->kind == BINARY_VDSO ? CACHE_VDSO : CACHE_ELF;
}

void finder_provide(struct finder *finder, const struct binary *binary, struct elf_file *file)
{
	struct image *image = image_of(finder, binary);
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
	struct image *image = image_of(finder, binary);
	if (image->has_sought_code || !binary_is_file(binary))
		return image->code;
	image->has_sought_code = true;
	const struct search search = start_search(finder, binary);
	if (options->symfs)
		try_code(&search,
			 must_asprintf("%s/%s", options->symfs,
				       binary->path + (binary->path[0] == '/')),
			 TRUST_USER);
	if (binary->path[0] == '/' || binary->kind == BINARY_VDSO)
		try_code(&search, must_strdup(binary->path), TRUST_IF_UNTOUCHED);
	if (options->cache && (search.key.id.size || search.key.stamp))
		try_code(&search,
			 cache_file_path(options->cache, &search.key, cache_file_of(binary)),
			 TRUST_USER);
	return image->code;
}

enum { HAS_SYMBOLS = 1, HAS_DWARF = 2, HAS_ALL = HAS_SYMBOLS | HAS_DWARF };

static int richness(const struct elf_file *file)
{
	return file ? (elf_has_symtab(file) ? HAS_SYMBOLS : 0) |
			       (elf_has_dwarf(file) ? HAS_DWARF : 0)
		    : 0;
}

/* Takes over `path`. */
static void try_debug(const struct search *search, char *path)
{
	AUTO(heap) char *owned = path;
	AUTO(elf_file) struct elf_file *file = NULL;
	struct image *image = search->image;
	const int best = MAX(richness(image->code), richness(image->debug));
	if (best == HAS_ALL ||
	    error_discard(examine(search, open_regular(path), path, TRUST_USER, &file)) ||
	    richness(file) <= best)
		return;
	elf_file_cleanup(&image->debug);
	image->debug = TAKE(file);
}

static void try_installed(struct search *search, const char *root)
{
	const char *path = search->binary->path;
	AUTO(heap) char *store = must_asprintf("%s/usr/lib/debug", root);
	AUTO(heap) char *folder = path_folder(path);
	GElf_Word checksum = 0;
	const char *link = search->image->code
				   ? dwelf_elf_gnu_debuglink(search->image->code->elf, &checksum)
				   : NULL;
	if (search->key.id.size) {
		try_debug(search, build_id_path(store, &search->key.id, ".debug"));
		try_debug(search, must_asprintf("%s%s", root, path));
		try_debug(search, must_asprintf("%s%s.debug", store, path));
	}
	if (!link)
		return;
	search->has_checksum = true;
	search->checksum = checksum;
	try_debug(search, must_asprintf("%s%s/%s", root, folder, link));
	try_debug(search, must_asprintf("%s%s/.debug/%s", root, folder, link));
	try_debug(search, must_asprintf("%s%s/%s", store, folder, link));
}

struct elf_file *finder_debug(struct finder *finder, const struct binary *binary)
{
	const struct symbol_options *options = finder->options;
	struct image *image = image_of(finder, binary);
	if (image->has_sought_debug || !binary_is_file(binary))
		return image->debug;
	image->has_sought_debug = true;
	finder_code(finder, binary);
	struct search search = start_search(finder, binary);
	if (options->symfs)
		try_installed(&search, options->symfs);
	try_installed(&search, "");
	if (options->cache && search.key.id.size) {
		try_debug(&search, cache_file_path(options->cache, &search.key, CACHE_DEBUG));
		try_debug(&search,
			  cache_file_path(options->cache, &search.key, cache_file_of(binary)));
	}
	return image->debug;
}

const struct error *finder_problem(struct finder *finder, const struct binary *binary)
{
	return finder_code(finder, binary) ? NULL : image_of(finder, binary)->problem;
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
				   .options = options };
	pthread_mutex_init(&finder->lock, NULL);
	return finder;
}

void finder_destroy(struct finder *finder)
{
	vec_each(image, &finder->images) {
		if (!*image)
			continue;
		elf_file_cleanup(&(*image)->code);
		elf_file_cleanup(&(*image)->debug);
		error_free((*image)->problem);
		free(*image);
	}
	vec_free(&finder->images);
	free(finder);
}
