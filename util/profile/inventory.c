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

static void add_file(archive_item_vec *items, const struct cache_key *key, const char *name, int fd)
{
	if (fd >= 0)
		vec_push(items, { *key, name, fd });
}

static int reopen(const struct elf_file *file)
{
	size_t size = 0;
	const char *contents = file ? elf_rawfile(file->elf, &size) : NULL;
	return contents ? open_memory_file(contents, size) : -1;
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
	add_file(items, &key, binary->kind == BINARY_VDSO ? CACHE_VDSO : CACHE_ELF, reopen(code));
	if (binary_is_file(binary))
		add_file(items, &key, CACHE_DEBUG, reopen(finder_debug(finder, binary)));
	const char *text_file = binary->kind == BINARY_KERNEL	   ? CACHE_KALLSYMS
				: binary->kind == BINARY_ANONYMOUS ? CACHE_JIT
								   : CACHE_BREAKPAD;
	AUTO(heap) char *path = cache ? cache_file_path(cache, &key, text_file) : NULL;
	add_file(items, &key, text_file, path ? open_regular(path) : -1);
}
