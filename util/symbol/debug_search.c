/* Finds the best symbols and debug information for a binary whose own are not enough. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>

#include "elf/debug_sections.h"
#include "symbol/search.h"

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

/* Takes over `file`, which may be NULL. */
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
		offer_debug(search, search_open(search, path, TRUST_USER));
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
		search_log(search, place,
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
	search_folders(search, true, &paths);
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
		return search_log(search, place, problem);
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
		offer_debug(search, search_download(search, false, CACHE_DEBUG));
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
	if (fd >= 0 && search_log(search, "its own .gnu_debugdata",
				  elf_file_open(fd, search->image->code->path, ELF_MAPPED, &file)))
		offer_debug(search, file);
}

struct elf_file *finder_debug(struct finder *finder, const struct binary *binary)
{
	const struct symbol_options *options = finder->options;
	struct image *image = finder_image(finder, binary);
	AUTO(str_vec) str_vec builds = { 0 };
	if (image->has_sought_debug || !(binary_is_file(binary) || binary->kind == BINARY_KERNEL))
		return image->debug;
	image->has_sought_debug = true;
	finder_code(finder, binary);
	struct search search = search_start(finder, binary);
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
		search_folders(&search, false, &builds);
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
	return finder_image(finder, binary)->breakpad;
}

struct elf_file *finder_shared_debug(struct finder *finder, const struct binary *binary,
				     struct elf_file *file)
{
	struct search search = search_start(finder, binary);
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
	search_folders(&search, false, &places);
	for (size_t i = 0; !image->shared && i < places.len; i++)
		image->shared = search_open(&search, TAKE(places.at[i]), TRUST_USER);
	if (!image->shared)
		image->shared = search_download(&search, false, CACHE_DEBUG);
	return image->shared;
}
