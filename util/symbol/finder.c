#include "symbol/finder.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/http.h"
#include "base/parallel.h"
#include "buildid/host.h"
#include "elf/debug_sections.h"
#include "symbol/examine.h"
#include "symbol/folders.h"
#include "symbol/servers.h"

struct image {
	bool has_sought_code, has_sought_debug;
	struct elf_file *code, *debug, *shared;
	struct breakpad *breakpad;
	lookup_vec lookups;
	size_t debug_lookup;
};

struct finder {
	struct code_source source;
	const struct recording *recording;
	const struct symbol_options *options;
	struct servers *servers;
	pthread_mutex_t lock, folders_lock;
	VEC(struct image *) images;
	struct folders folders;
};

/* One binary's search. */
struct search {
	struct finder *finder;
	const struct symbol_options *options;
	struct image *image;
	struct wanted_file wanted;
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
	struct search search = { finder,
				 finder->options,
				 image_of(finder, binary),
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

/* Takes over `problem`. Returns whether there was none. */
static bool log_lookup(const struct search *search, const char *place, struct error *problem)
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

/* Takes over `path`. */
static struct elf_file *open_candidate(const struct search *search, char *path, enum trust trust)
{
	AUTO(heap) char *owned = path;
	struct elf_file *file = NULL;
	if (was_tried(search, path))
		return NULL;
	log_lookup(search, path,
		   examine_file(&search->wanted,
				streq(path, VDSO_NAME) ? host_open_vdso() : open_regular(path),
				path, trust, &file));
	if (file && search->options->cache && after_prefix(path, search->options->cache))
		cache_mark_used(path);
	return file;
}

static struct elf_file *download(const struct search *search, bool wants_code,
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
	if (log_lookup(search, place, problem) && search->options->cache)
		error_free(cache_add_elf(search->options->cache, key, cache_file, fd));
	return file;
}

/* Each of the offers takes over `file`, which may be NULL. */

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
		offer_code(search, open_candidate(search, path, trust));
}

static void find_in_folders(const struct search *search, bool wants_breakpad, str_vec *paths)
{
	if (!search->wanted.key.id.size || !search->options->folders.len)
		return;
	HOLD(&search->finder->folders_lock);
	folders_find(&search->finder->folders, &search->options->folders, &search->wanted.key.id,
		     wants_breakpad, paths);
	for (size_t i = 0; !paths->len && i < search->options->folders.len; i++)
		if (!was_tried(search, search->options->folders.at[i]))
			log_lookup(search, search->options->folders.at[i],
				   error_system(ENOENT, "no file in it has this id"));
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
	AUTO(str_vec) str_vec builds = { 0 };
	if (image->has_sought_code || !binary_is_file(binary))
		return image->code;
	image->has_sought_code = true;
	const struct search search = start_search(finder, binary);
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
		find_in_folders(&search, false, &builds);
	vec_each(path, &builds)
		try_code(&search, TAKE(*path), TRUST_USER);
	if (!image->code && binary->kind == BINARY_FILE)
		offer_code(&search, download(&search, true, CACHE_ELF));
	return image->code;
}

enum { HAS_SYMBOLS = 1, HAS_DWARF = 2, HAS_ALL = HAS_SYMBOLS | HAS_DWARF };

static int richness(const struct elf_file *file)
{
	return file ? (file->has_symtab ? HAS_SYMBOLS : 0) | (elf_has_dwarf(file) ? HAS_DWARF : 0)
		    : 0;
}

static int best_so_far(const struct image *image)
{
	return image->breakpad ? HAS_ALL : MAX(richness(image->code), richness(image->debug));
}

static void offer_debug(const struct search *search, struct elf_file *file)
{
	AUTO(elf_file) struct elf_file *offered = file;
	struct image *image = search->image;
	if (richness(file) <= best_so_far(image))
		return;
	if (image->debug)
		image->lookups.at[image->debug_lookup].is_used = false;
	elf_file_cleanup(&image->debug);
	image->debug = TAKE(offered);
	image->debug_lookup = image->lookups.len - 1;
	vec_last(&image->lookups)->is_used = true;
}

static void try_debug(const struct search *search, char *path)
{
	if (best_so_far(search->image) == HAS_ALL)
		free(path);
	else
		offer_debug(search, open_candidate(search, path, TRUST_USER));
}

static void try_installed(struct search *search, const char *root)
{
	static const char *const kernel_places[][2] = { { "/usr/lib/debug/boot/vmlinux-", "" },
							{ "/usr/lib/debug/lib/modules/",
							  "/vmlinux" },
							{ "/boot/vmlinux-", "" },
							{ "/lib/modules/", "/build/vmlinux" } };
	const char *path = search->wanted.binary->path,
		   *release = search->finder->recording->os_release;
	const bool has_id = search->wanted.key.id.size;
	AUTO(heap) char *store = must_asprintf("%s/usr/lib/debug", root);
	AUTO(heap) char *folder = path_folder(path);
	GElf_Word checksum = 0;
	const char *link = search->image->code
				   ? dwelf_elf_gnu_debuglink(search->image->code->elf, &checksum)
				   : NULL;
	if (has_id)
		try_debug(search, build_id_path(store, &search->wanted.key.id, ".debug"));
	if (has_id && *path == '/') {
		try_debug(search, must_asprintf("%s%s", root, path));
		try_debug(search, must_asprintf("%s%s.debug", store, path));
	}
	for (size_t i = 0; has_id && release && search->wanted.binary->kind == BINARY_KERNEL &&
			   i < ARRAY_SIZE(kernel_places);
	     i++)
		try_debug(search, must_asprintf("%s%s%s%s", root, kernel_places[i][0], release,
						kernel_places[i][1]));
	if (!link)
		return;
	search->wanted.has_checksum = true;
	search->wanted.checksum = checksum;
	try_debug(search, must_asprintf("%s%s/%s", root, folder, link));
	try_debug(search, must_asprintf("%s%s/.debug/%s", root, folder, link));
	try_debug(search, must_asprintf("%s%s/%s", store, folder, link));
}

/* Takes over `fd`, which is -1 with errno set when opening failed. */
static bool offer_breakpad(const struct search *search, const char *place, int fd)
{
	struct image *image = search->image;
	const bool is_right =
		log_lookup(search, place,
			   fd < 0 ? error_system(errno, "cannot open it")
				  : breakpad_open(fd, &search->wanted.key.id, &image->breakpad));
	vec_last(&image->lookups)->is_used = is_right;
	return is_right;
}

static void try_local_breakpad(const struct search *search)
{
	AUTO(str_vec) str_vec paths = { 0 };
	if (best_so_far(search->image) & HAS_DWARF || !search->wanted.key.id.size ||
	    !binary_is_file(search->wanted.binary))
		return;
	find_in_folders(search, true, &paths);
	if (search->options->cache)
		vec_push(&paths, cache_file_path(search->options->cache, &search->wanted.key,
						 CACHE_BREAKPAD));
	vec_each(path, &paths)
		if (offer_breakpad(search, *path, open_regular(*path)))
			return;
}

static bool ask_breakpad_server(const struct search *search, const char *url, const char *name)
{
	AUTO(heap) char *place = must_asprintf("%s (%s)", url, name);
	AUTO(vec) byte_buf text = { 0 };
	AUTO(fd) int fd = -1;
	struct error *problem = servers_ask_breakpad(search->finder->servers, url, name,
						     &search->wanted.key.id, &fd);
	if (problem)
		return log_lookup(search, place, problem);
	if (!offer_breakpad(search, place, fcntl(fd, F_DUPFD_CLOEXEC, 0)))
		return false;
	if (search->options->cache && lseek(fd, 0, SEEK_SET) == 0 &&
	    read_all(fd, SIZE_MAX, &text) == 0)
		error_free(cache_add_bytes(search->options->cache, &search->wanted.key,
					   CACHE_BREAKPAD, text.at, text.len));
	return true;
}

static bool needs_more(const struct search *search)
{
	return best_so_far(search->image) <
	       (search->options->needs_lines ? HAS_DWARF : HAS_SYMBOLS);
}

static void try_servers(const struct search *search)
{
	const struct binary *binary = search->wanted.binary;
	/* Stores go by the library's own name for itself. */
	const char *own_name = search->image->code ? elf_soname(search->image->code) : NULL;
	if (!search->wanted.key.id.size || binary->kind == BINARY_VDSO ||
	    (binary->kind == BINARY_KERNEL && !search->options->needs_lines))
		return;
	if (needs_more(search))
		offer_debug(search, download(search, false, CACHE_DEBUG));
	vec_each(url, &search->options->breakpad_servers) {
		if (needs_more(search) && own_name && !streq(own_name, binary->name))
			ask_breakpad_server(search, *url, own_name);
		if (needs_more(search) && binary->kind == BINARY_FILE && *binary->name)
			ask_breakpad_server(search, *url, binary->name);
	}
}

static void try_mini_debug_info(const struct search *search)
{
	const int fd = search->image->code && !best_so_far(search->image)
			       ? elf_open_mini_debug_info(search->image->code)
			       : -1;
	struct elf_file *file = NULL;
	if (fd >= 0 && log_lookup(search, "its own .gnu_debugdata",
				  elf_file_open(fd, search->image->code->path, ELF_MAPPED, &file)))
		offer_debug(search, file);
}

struct elf_file *finder_debug(struct finder *finder, const struct binary *binary)
{
	const struct symbol_options *options = finder->options;
	struct image *image = image_of(finder, binary);
	AUTO(str_vec) str_vec builds = { 0 };
	if (image->has_sought_debug || !(binary_is_file(binary) || binary->kind == BINARY_KERNEL))
		return image->debug;
	image->has_sought_debug = true;
	finder_code(finder, binary);
	struct search search = start_search(finder, binary);
	if (binary->kind == BINARY_KERNEL && options->vmlinux)
		try_debug(&search, must_strdup(options->vmlinux));
	if (options->symfs)
		try_installed(&search, options->symfs);
	try_installed(&search, "");
	if (options->cache && search.wanted.key.id.size) {
		try_debug(&search,
			  cache_file_path(options->cache, &search.wanted.key, CACHE_DEBUG));
		try_debug(&search, cache_file_path(options->cache, &search.wanted.key,
						   cache_file_of(binary)));
	}
	if (best_so_far(image) != HAS_ALL)
		find_in_folders(&search, false, &builds);
	vec_each(path, &builds)
		try_debug(&search, TAKE(*path));
	try_local_breakpad(&search);
	try_servers(&search);
	try_mini_debug_info(&search);
	return image->debug;
}

struct breakpad *finder_breakpad(struct finder *finder, const struct binary *binary)
{
	finder_debug(finder, binary);
	return image_of(finder, binary)->breakpad;
}

struct elf_file *finder_shared_debug(struct finder *finder, const struct binary *binary,
				     struct elf_file *file)
{
	struct search search = start_search(finder, binary);
	struct image *image = search.image;
	struct cursor link = elf_section_bytes(file, elf_section(file, ".gnu_debugaltlink", NULL));
	const char *path = cursor_string(&link),
		   *root = finder->options->symfs ? finder->options->symfs : "";
	AUTO(str_vec) str_vec places = { 0 };
	if (image->shared || !cursor_left(&link))
		return image->shared;
	search.wanted.key = (struct cache_key){ .path = path,
						.id = build_id_from(link.at, cursor_left(&link)) };
	AUTO(heap) char *real = realpath(file->path, NULL);
	AUTO(heap) char *folder = path_folder(real ? real : file->path);
	AUTO(heap) char *home = path_folder(binary->path);
	vec_push(&places, must_asprintf("%s/%s", *path == '/' ? root : folder, path));
	vec_push(&places, *path == '/' ? must_strdup(path) : must_asprintf("%s/%s", home, path));
	vec_push(&places, build_id_path("/usr/lib/debug", &search.wanted.key.id, ".debug"));
	if (finder->options->cache)
		vec_push(&places,
			 cache_file_path(finder->options->cache, &search.wanted.key, CACHE_DEBUG));
	find_in_folders(&search, false, &places);
	for (size_t i = 0; !image->shared && i < places.len; i++)
		image->shared = open_candidate(&search, TAKE(places.at[i]), TRUST_USER);
	if (!image->shared)
		image->shared = download(&search, false, CACHE_DEBUG);
	return image->shared;
}

void finder_trim(struct finder *finder, const struct binary *binary)
{
	const struct image *image = image_of(finder, binary);
	const struct elf_file *const files[] = { image->code, image->debug, image->shared };
	array_each(file, files)
		if (*file)
			mapped_file_trim(&(*file)->mapping);
}

const lookup_vec *finder_lookups(struct finder *finder, const struct binary *binary)
{
	return &image_of(finder, binary)->lookups;
}

struct error *finder_problem(struct finder *finder, const struct binary *binary)
{
	const struct image *image = image_of(finder, binary);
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
