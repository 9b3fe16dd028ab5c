#include "profile/inventory.h"

#include "base/file.h"
#include "buildid/host.h"
#include "symbol/jit.h"

struct error *session_find_hits(struct session *session, bool **was_hit)
{
	TRY(session_run(session, NULL));
	*was_hit = must_calloc(session->machine.binaries.len, sizeof(bool));
	vec_each(location, &session->stacks.locations)
		(*was_hit)[location->binary] = true;
	return NULL;
}

static void add_elf(archive_item_vec *items, const struct cache_key *key, const char *name,
		    const struct elf_file *file)
{
	size_t size = 0;
	const char *contents = file ? elf_rawfile(file->elf, &size) : NULL;
	if (contents)
		vec_push(items, { .key = *key,
				  .file = name,
				  .contents = cursor_over(contents, size, false) });
}

void session_gather_files(struct session *session, const struct binary *binary,
			  archive_item_vec *items)
{
	struct finder *finder = resolver_finder(session->resolver);
	const char *cache = session->options->symbols.cache;
	const struct elf_file *code = finder_code(finder, binary);
	const struct build_id *id =
		code ? &code->build_id : binary_build_id(binary, session->recording);
	struct cache_key key = { binary->kind == BINARY_KERNEL ? KERNEL_NAME : binary->path,
				 id ? *id : (struct build_id){ 0 }, binary->identity.stamp };
	if (binary->kind == BINARY_ANONYMOUS)
		key = jit_cache_key(session->recording, binary->pid);
	if (!key.id.size && !key.stamp)
		return;
	add_elf(items, &key, binary->kind == BINARY_VDSO ? CACHE_VDSO : CACHE_ELF, code);
	if (binary_is_file(binary))
		add_elf(items, &key, CACHE_DEBUG, finder_debug(finder, binary));
	const char *text_file = binary->kind == BINARY_KERNEL	   ? CACHE_KALLSYMS
				: binary->kind == BINARY_ANONYMOUS ? CACHE_JIT
								   : CACHE_BREAKPAD;
	AUTO(heap) char *path = cache ? cache_file_path(cache, &key, text_file) : NULL;
	AUTO(fd) int fd = path ? open_regular(path) : -1;
	struct mapped_file text;
	if (fd >= 0 && !error_discard(mapped_file_open(fd, &text)))
		vec_push(items, { key, text_file, cursor_over(text.data, text.size, false), text });
}
