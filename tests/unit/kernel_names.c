/* Kernel names across boots, for modules, and from the cache. */
#include "buildid/cache.h"
#include "symbol/kernel.h"
#include "tests/unit/unit.h"

static const char list[] =
	"ffffffff81000000 T _text\nffffffff81000100 T first\nffffffff81000200 t "
	"second\nffffffff81000300 T _etext\n"
	"ffffffff82000000 D data\nffffffffc0002000 t other\t[two]\nffffffffc0001000 t "
	"start\t[one]\nffffffffc0001080 t work\t[one]\n";

static const char *name_at(struct kernel_names *names, const struct binary *kernel,
			   const struct binary *binary, uint64_t address)
{
	struct symbol symbol;
	return kernel_names_find(names, kernel, binary, address, &symbol) ? symbol.name : "none";
}

TEST(a_cached_list_follows_the_kernel_but_not_its_modules)
{
	AUTO(heap) char *cache = must_asprintf("%s/cache", getenv("HOME"));
	const struct binary kernel = { .kind = BINARY_KERNEL,
				       .identity.build_id = { 4, { 1, 2, 3, 4 } },
				       .reference_symbol = "_text",
				       .file_offset = 0xffffffff9a000000 };
	const struct binary in_place = { .kind = BINARY_MODULE,
					 .name = "[one]",
					 .start = 0xffffffffc0001000 };
	const struct binary moved = { .kind = BINARY_MODULE,
				      .name = "[one]",
				      .start = 0xffffffffc0002000 };
	const struct recording recording = { 0 };
	const struct symbol_options options = { .cache = cache };
	assert_ok(cache_add_bytes(
		cache, &(struct cache_key){ .path = KERNEL_NAME, .id = kernel.identity.build_id },
		CACHE_KALLSYMS, list, strlen(list)));
	struct kernel_names *names = kernel_names_create(&recording, &options);
	assert_string_equal(name_at(names, &kernel, &kernel, 0xffffffff9a0001ff), "first");
	assert_string_equal(name_at(names, &kernel, &kernel, 0xffffffff9a000200), "second");
	assert_string_equal(name_at(names, &kernel, &kernel, 0xffffffff9a000400), "none");
	assert_string_equal(name_at(names, &kernel, &kernel, 0xffffffff81000100), "none");
	assert_string_equal(name_at(names, &kernel, &in_place, 0xffffffffc0001090), "work");
	assert_string_equal(name_at(names, &kernel, &moved, 0xffffffffc0002010), "none");
	kernel_names_destroy(names);
}

RUN_TESTS(CASE(a_cached_list_follows_the_kernel_but_not_its_modules))
