#include "symbol/kernel.h"

#include <fcntl.h>

#include "base/file.h"
#include "buildid/cache.h"
#include "buildid/host.h"
#include "symbol/kallsyms.h"

enum list_source { FROM_USER, FROM_CACHE, FROM_HOST, SOURCE_COUNT };

struct list {
	bool was_sought;
	bool is_same_boot; /* so even modules and generated code lie where it says */
	bool knows_shift;
	uint64_t shift; /* from its addresses to the recording's, which KASLR moves at each boot */
	struct mapped_file mapped;
	byte_buf copied; /* for what cannot be mapped */
	struct kallsyms kallsyms;
};

struct kernel_names {
	const struct recording *recording;
	const struct symbol_options *options;
	struct list lists[SOURCE_COUNT];

	struct symtab recorded;
	struct arena recorded_names;
	size_t recorded_bytes;
};

struct kernel_names *kernel_names_create(const struct recording *recording,
					 const struct symbol_options *options)
{
	struct kernel_names *names = NEW(struct kernel_names);
	names->recording = recording;
	names->options = options;
	return names;
}

void kernel_names_destroy(struct kernel_names *names)
{
	array_each(list, names->lists) {
		kallsyms_cleanup(&list->kallsyms);
		mapped_file_cleanup(&list->mapped);
		vec_free(&list->copied);
	}
	symtab_cleanup(&names->recorded);
	arena_cleanup(&names->recorded_names);
	free(names);
}

void kernel_symbol_line(const struct symbol *symbol, byte_buf *out)
{
	buf_printf(out, "%" PRIx64 " %" PRIx32 " %s\n", symbol->start, symbol->size, symbol->name);
}

/* The recording's own list grows as it is read. */
static void catch_up(struct kernel_names *names)
{
	const byte_buf *text = &names->recording->extras[EXTRA_KERNEL_SYMBOLS];
	for (const char *end; names->recorded_bytes < text->len &&
			      (end = memchr(text->at + names->recorded_bytes, '\n',
					    text->len - names->recorded_bytes));) {
		const char *line = text->at + names->recorded_bytes;
		char *rest = arena_copy(&names->recorded_names, line, (size_t)(end - line));
		struct symbol symbol = { .start = strtoull(rest, &rest, 16) };
		symbol.size = (uint32_t)strtoul(rest, &rest, 16);
		symbol.name = rest + (*rest == ' ');
		symtab_add(&names->recorded, symbol);
		names->recorded_bytes = (size_t)(end + 1 - text->at);
	}
	symtab_sort(&names->recorded);
}

static bool is_running_here(const struct kernel_names *names, const struct binary *kernel)
{
	const struct build_id *recorded = binary_build_id(kernel, names->recording);
	const struct build_id running = host_kernel_build_id();
	if (recorded)
		return build_id_equal(recorded, &running);
	/* An upgrade can keep the release's name, but not without a reboot. */
	return recording_is_from_here(names->recording) &&
	       names->recording->ended_by_ns >= host_boot_ns();
}

static char *list_path(const struct kernel_names *names, const struct binary *kernel,
		       enum list_source source)
{
	const struct build_id *id = binary_build_id(kernel, names->recording);
	if (source == FROM_USER)
		return names->options->kallsyms ? must_strdup(names->options->kallsyms) : NULL;
	if (source == FROM_CACHE)
		return id && names->options->cache
			       ? cache_file_path(
					 names->options->cache,
					 &(struct cache_key){ .path = KERNEL_NAME, .id = *id },
					 CACHE_KALLSYMS)
			       : NULL;
	return is_running_here(names, kernel) ? must_strdup("/proc/kallsyms") : NULL;
}

static struct list *list_from(struct kernel_names *names, const struct binary *kernel,
			      enum list_source source)
{
	struct list *list = &names->lists[source];
	if (list->was_sought)
		return list;
	list->was_sought = true;
	AUTO(heap) char *path = list_path(names, kernel, source);
	AUTO(fd) int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return list;
	if (!error_discard(mapped_file_open(fd, &list->mapped)) && list->mapped.size)
		kallsyms_init(&list->kallsyms, (const char *)list->mapped.data, list->mapped.size);
	else if (read_all(fd, 1024 * MIB, &list->copied) == 0)
		kallsyms_init(&list->kallsyms, list->copied.at, list->copied.len);

	const uint64_t reference = kallsyms_marker(&list->kallsyms, kernel->reference_symbol);
	list->shift = reference ? kernel->file_offset - reference : 0;
	list->is_same_boot =
		!list->shift && (source == FROM_USER ||
				 (source == FROM_HOST && recording_is_from_here(names->recording) &&
				  names->recording->ended_by_ns >= host_boot_ns()));
	list->knows_shift = reference || list->is_same_boot;
	return list;
}

/* A module loads somewhere else at each boot, so the list must have it where the recording does. */
static bool has_module_in_place(struct list *list, const struct binary *module)
{
	enum { FIRST_FUNCTION_REACH = 64 };
	const struct symbol *first = symtab_before(kallsyms_modules(&list->kallsyms),
						   module->start + FIRST_FUNCTION_REACH);
	return list->is_same_boot || (first && first->start >= module->start &&
				      streq(kallsyms_module_of(first), module->name));
}

static bool find_in(struct list *list, const struct binary *binary, uint64_t address,
		    struct symbol *symbol)
{
	const bool is_module = binary->kind == BINARY_MODULE;
	if (!is_module && list->knows_shift &&
	    kallsyms_find_in_core(&list->kallsyms, address - list->shift, symbol)) {
		symbol->start += list->shift;
		return true;
	}
	const struct symbol *found = symtab_find(kallsyms_modules(&list->kallsyms), address);
	if (!found || !(is_module ? streq(kallsyms_module_of(found), binary->name) &&
					    has_module_in_place(list, binary)
				  : list->is_same_boot))
		return false;
	*symbol = *found;
	return true;
}

bool kernel_names_find(struct kernel_names *names, const struct binary *kernel,
		       const struct binary *binary, uint64_t address, struct symbol *symbol)
{
	catch_up(names);
	const struct symbol *recorded = symtab_find(&names->recorded, address);
	if (recorded) {
		*symbol = *recorded;
		return true;
	}
	/* The recorder had the best list there will ever be. */
	if (names->recorded.symbols.len)
		return false;
	for (enum list_source source = 0; source < SOURCE_COUNT; source++) {
		struct list *list = list_from(names, kernel, source);
		if (find_in(list, binary, address, symbol))
			return true;
		/* Spare the 40 ms that the host's list takes, for an address that cannot be the
		 * kernel's. */
		if (list->kallsyms.stext >> 63 && !(address >> 63))
			break;
	}
	return false;
}

static bool shows_addresses(const struct list *list)
{
	return list->kallsyms.text_start || list->kallsyms.stext;
}

struct error *kernel_names_problem(struct kernel_names *names, const struct binary *kernel)
{
	bool has_list = names->recorded.symbols.len > 0;
	array_each(list, names->lists)
		has_list |= list->knows_shift && shows_addresses(list);
	if (has_list)
		return error_new("the kernel's symbol list does not cover these addresses");
	if (!is_running_here(names, kernel))
		return error_hint(error_new("the recording is from another kernel, and the cache "
					    "has no symbols for it"),
				  "pass a copy of that machine's /proc/kallsyms with --kallsyms");
	if (shows_addresses(&names->lists[FROM_HOST]))
		return error_hint(error_new("the recording does not say where the kernel was "
					    "loaded, and the machine has restarted since"),
				  "record again");
	return error_hint(error_new("the kernel hides its addresses from this user "
				    "(kernel.kptr_restrict, kernel.perf_event_paranoid)"),
			  "run `sudo tprof record`, which keeps kernel names in the recording");
}

struct error *kernel_names_save(const struct kernel_names *names)
{
	const struct cache_key key = { .path = KERNEL_NAME, .id = host_kernel_build_id() };
	if (!names->options->cache || !key.id.size || !shows_addresses(&names->lists[FROM_HOST]))
		return NULL;
	return cache_add_bytes(names->options->cache, &key, CACHE_KALLSYMS,
			       names->lists[FROM_HOST].copied.at,
			       names->lists[FROM_HOST].copied.len);
}
