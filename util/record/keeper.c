#include "record/keeper.h"

#include <fcntl.h>

#include "base/person.h"
#include "buildid/entries.h"
#include "record/jit_watch.h"
#include "record/saver.h"
#include "record/witness.h"

struct kept_binary {
	struct witnessed *seen;
	bool was_hit;
};

struct keeper {
	uint64_t began_ns;
	struct code_source source;
	const struct record_options *options;
	struct recording *recording;
	struct machine *machine;
	struct resolver *resolver;
	struct writer *writer;
	struct witness witness;
	struct jit_watch jit;
	struct saver *saver; /* NULL when nothing is to be cached */
	VEC(struct kept_binary) binaries;
	struct idmap kernel_addresses, kernel_symbols, in_scheduler;
};

static struct kept_binary *kept_of(struct keeper *keeper, uint32_t binary)
{
	vec_cover(&keeper->binaries, binary);
	return &keeper->binaries.at[binary];
}

void keeper_map(struct keeper *keeper, struct mmap_record *mmap, uint64_t time)
{
	const enum binary_kind kind = binary_kind_of(mmap);
	struct witnessed *seen = kind == BINARY_FILE || kind == BINARY_VDSO
					 ? witness_see(&keeper->witness, mmap, time)
					 : NULL;
	if (!mmap->is_data && (kind == BINARY_ANONYMOUS || is_jitdump_path(mmap->path)))
		jit_watch_see(&keeper->jit, mmap);
	if (seen)
		mmap->identity = seen->identity;
	const struct binary *binary = machine_map(keeper->machine, mmap);
	if (binary && seen && !kept_of(keeper, binary->id)->was_hit)
		kept_of(keeper, binary->id)->seen = seen;
	if (keeper->options->build_ids == BUILD_IDS_SKIP)
		mmap->identity.build_id = (struct build_id){ 0 };
}

static void keep_binary(struct keeper *keeper, const struct binary *binary)
{
	struct kept_binary *kept = kept_of(keeper, binary->id);
	const struct file_identity *identity = &binary->identity;
	const bool is_vdso = binary->kind == BINARY_VDSO;
	if (kept->was_hit)
		return;
	kept->was_hit = true;
	if (binary->kind == BINARY_ANONYMOUS)
		jit_watch_hit(&keeper->jit, binary->pid);
	if (identity->build_id.size && keeper->options->build_ids != BUILD_IDS_SKIP)
		recording_add_build_id(keeper->recording,
				       binary->kind == BINARY_KERNEL		     ? KERNEL_NAME
				       : is_vdso && is_compat_address(binary->start) ? "[vdso32]"
										     : binary->path,
				       identity->build_id, binary_in_kernel(binary));
	struct elf_file *file = kept->seen ? witnessed_take_file(kept->seen) : NULL;
	if (!file)
		return;
	if (keeper->saver)
		saver_add(keeper->saver,
			  &(struct cache_key){ binary->path, identity->build_id, identity->stamp },
			  is_vdso ? CACHE_VDSO : CACHE_ELF, fcntl(file->fd, F_DUPFD_CLOEXEC, 0));
	if (kept->seen->is_set_aside)
		file = elf_file_move_to_memory(file);
	finder_provide(resolver_finder(keeper->resolver), binary, file);
}

/* The names go into the file, since whoever reads it may not be allowed to see the kernel's
 * addresses. */
static void keep_kernel_symbol(struct keeper *keeper, const struct binary *binary, uint64_t address)
{
	const struct binary *kernel = keeper->machine->binaries.at[keeper->machine->kernel_binary];
	struct symbol symbol;
	if (!idmap_add(&keeper->kernel_addresses, address, 0) || !kernel->start ||
	    !kernel_names_find(resolver_kernel(keeper->resolver), kernel, binary, address,
			       &symbol) ||
	    !idmap_add(&keeper->kernel_symbols, symbol.start, 0))
		return;
	AUTO(vec) byte_buf line = { 0 };
	kernel_symbol_line(&symbol, &line);
	writer_add_extra(keeper->writer, EXTRA_KERNEL_SYMBOLS, buf_cstr(&line));
}

struct kept_place keeper_hit(struct keeper *keeper, const struct space *space, bool in_kernel,
			     uint64_t address)
{
	const struct machine *machine = keeper->machine;
	const struct mapping *mapping = space_find(in_kernel ? machine->kernel : space, address);
	const struct binary *binary = machine->binaries.at[mapping     ? mapping->binary
							   : in_kernel ? machine->kernel_binary
								       : UNKNOWN_BINARY];
	keep_binary(keeper, binary);
	if (in_kernel)
		keep_kernel_symbol(keeper, binary, address);
	return (struct kept_place){ binary->id, address + (mapping ? mapping->bias : 0) };
}

bool keeper_is_in_scheduler(struct keeper *keeper, uint64_t address)
{
	const struct binary *kernel = keeper->machine->binaries.at[keeper->machine->kernel_binary];
	uint32_t *answer = idmap_entry(&keeper->in_scheduler, address, 0);
	struct symbol symbol;
	if (*answer == NO_ID)
		*answer = kernel->start &&
			  kernel_names_find(resolver_kernel(keeper->resolver), kernel, kernel,
					    address, &symbol) &&
			  strstr(symbol.name, "schedule");
	return *answer;
}

static struct elf_file *source_code(struct code_source *source, const struct binary *binary)
{
	struct keeper *keeper = container_of(source, struct keeper, source);
	keep_binary(keeper, binary);
	return finder_code(resolver_finder(keeper->resolver), binary);
}

static struct elf_file *source_debug(struct code_source *source, const struct binary *binary)
{
	return finder_debug(resolver_finder(container_of(source, struct keeper, source)->resolver),
			    binary);
}

struct code_source *keeper_code_source(struct keeper *keeper)
{
	return &keeper->source;
}

struct keeper *keeper_create(const struct record_options *options, struct recording *recording,
			     struct machine *machine, struct resolver *resolver,
			     struct writer *writer)
{
	struct keeper *keeper = NEW(struct keeper);
	*keeper = (struct keeper){ .source = { source_code, source_debug },
				   .began_ns = realtime_ns(),
				   .options = options,
				   .recording = recording,
				   .machine = machine,
				   .resolver = resolver,
				   .writer = writer };
	witness_init(&keeper->witness, recording);
	if (options->build_ids == BUILD_IDS_CACHE && options->symbols.cache)
		keeper->saver = saver_create(options->symbols.cache);
	return keeper;
}

static struct error *keep_jit_names(struct keeper *keeper, const struct person *person)
{
	struct error *error = NULL;
	vec_each(each, &keeper->machine->binaries) {
		const struct binary *binary = *each;
		const uint32_t index =
			binary->kind == BINARY_ANONYMOUS
				? idmap_get(&keeper->jit.by_pid, (uint32_t)binary->pid, 0)
				: NO_ID;
		if (index == NO_ID || !keeper->jit.processes.at[index].was_hit)
			continue;
		struct jit_table *table = resolver_jit(keeper->resolver, binary, false);
		const struct cache_key key = jit_cache_key(keeper->recording, binary->pid);
		AUTO(vec) byte_buf text = { 0 };
		jit_process_read(&keeper->jit.processes.at[index], table);
		jit_table_save(table, &text);
		person_adopt_for_files(person);
		if (!error && text.len && keeper->options->build_ids == BUILD_IDS_CACHE &&
		    keeper->options->symbols.cache)
			error = cache_add_bytes(keeper->options->symbols.cache, &key, CACHE_JIT,
						text.at, text.len);
		person_leave(person);
	}
	return error;
}

void keeper_finish(struct keeper *keeper, note_vec *notes)
{
	const struct person person = person_current();
	const size_t earlier_notes = notes->len;
	AUTO(error) struct error *error = keep_jit_names(keeper, &person);
	if (!keeper->saver)
		return;
	const bool has_grown = saver_finish(TAKE(keeper->saver), notes);
	person_adopt_for_files(&person);
	error = error ? error : kernel_names_save(resolver_kernel(keeper->resolver));
	if (error && notes->len == earlier_notes)
		note_from_error(notes, "cache", TAKE(error));
	if (has_grown)
		cache_mind_size(keeper->options->symbols.cache, keeper->options->cache_cap,
				keeper->began_ns, notes);
	person_leave(&person);
}

void keeper_destroy(struct keeper *keeper)
{
	AUTO(notes) note_vec unread = { 0 };
	if (keeper->saver)
		saver_finish(keeper->saver, &unread);
	jit_watch_cleanup(&keeper->jit);
	witness_cleanup(&keeper->witness);
	vec_free(&keeper->binaries);
	idmap_cleanup(&keeper->kernel_addresses);
	idmap_cleanup(&keeper->kernel_symbols);
	idmap_cleanup(&keeper->in_scheduler);
	free(keeper);
}
