#include "symbol/resolver.h"

#include "base/parallel.h"
#include "symbol/dwarf_index.h"
#include "symbol/jit_sources.h"

/* What has been read of one binary, beyond its files. */
struct reading {
	bool has_sought_dwarf, has_jit, has_kernel_shift;
	struct dwarf_index *dwarf;
	struct jit_table jit;
	uint64_t kernel_shift;
};

struct resolver {
	const struct recording *recording;
	const struct machine *machine;
	const struct symbol_options *options;
	struct finder *finder;
	struct kernel_names *kernel;
	pthread_mutex_t lock;
	VEC(struct reading *) readings;
};

struct resolver *resolver_create(const struct recording *recording, const struct machine *machine,
				 const struct symbol_options *options)
{
	struct resolver *resolver = NEW(struct resolver);
	*resolver = (struct resolver){ .recording = recording,
				       .machine = machine,
				       .options = options,
				       .finder = finder_create(recording, options),
				       .kernel = kernel_names_create(recording, options) };
	pthread_mutex_init(&resolver->lock, NULL);
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	vec_each(reading, &resolver->readings) {
		if (!*reading)
			continue;
		if ((*reading)->dwarf)
			dwarf_index_destroy((*reading)->dwarf);
		jit_table_cleanup(&(*reading)->jit);
		free(*reading);
	}
	vec_free(&resolver->readings);
	finder_destroy(resolver->finder);
	kernel_names_destroy(resolver->kernel);
	free(resolver);
}

struct finder *resolver_finder(struct resolver *resolver)
{
	return resolver->finder;
}

struct kernel_names *resolver_kernel(struct resolver *resolver)
{
	return resolver->kernel;
}

static struct reading *reading_of(struct resolver *resolver, const struct binary *binary)
{
	HOLD(&resolver->lock);
	vec_cover(&resolver->readings, binary->id);
	struct reading **reading = &resolver->readings.at[binary->id];
	if (!*reading)
		*reading = NEW(struct reading);
	return *reading;
}

struct jit_table *resolver_jit(struct resolver *resolver, const struct binary *binary, bool loads)
{
	struct reading *reading = reading_of(resolver, binary);
	if (!reading->has_jit && loads)
		jit_table_load(&reading->jit, resolver->recording, resolver->machine,
			       resolver->options, binary->pid);
	reading->has_jit = true;
	return &reading->jit;
}

static const struct binary *kernel_of(const struct resolver *resolver)
{
	return resolver->machine->binaries.at[resolver->machine->kernel_binary];
}

/* With only a symbol file, the code's distance from its place in the file is the one whole number
 * of pages at which it fits the mapping. */
static bool breakpad_fits(const struct breakpad *symbols, const struct binary *binary,
			  uint64_t *shift)
{
	enum { PAGE = 4096 };
	uint64_t start, end;
	breakpad_code_range(symbols, &start, &end);
	const uint64_t mapping_end = binary->file_offset + binary->size;
	*shift = end > mapping_end ? align_up(end - mapping_end, PAGE) : 0;
	return start >= binary->file_offset + *shift &&
	       (!*shift || start < binary->file_offset + *shift + PAGE);
}

/* A place in a file, as its symbol tables see it. */
struct address {
	struct elf_file *code, *layout; /* the layout is the code's, or else a debug file's */
	uint64_t vaddr, base;
};

static bool address_in_file(struct resolver *resolver, const struct binary *binary, uint64_t place,
			    struct address *address)
{
	*address = (struct address){ .code = finder_code(resolver->finder, binary) };
	address->layout = address->code ? address->code : finder_debug(resolver->finder, binary);
	if (address->layout) {
		address->base =
			address->layout->segments.len ? address->layout->segments.at[0].vaddr : 0;
		return elf_vaddr_of(address->layout, place, &address->vaddr);
	}
	const struct breakpad *symbols = finder_breakpad(resolver->finder, binary);
	const bool fits = symbols && breakpad_fits(symbols, binary, &address->vaddr);
	address->vaddr += place;
	return fits;
}

static bool address_in_vmlinux(struct resolver *resolver, const struct binary *kernel,
			       uint64_t place, struct address *address)
{
	struct reading *reading = reading_of(resolver, kernel);
	*address = (struct address){ .layout = finder_debug(resolver->finder, kernel) };
	if (!address->layout)
		return false;
	if (!reading->has_kernel_shift) {
		reading->kernel_shift = UINT64_MAX;
		vec_each(symbol, &elf_symbols(address->layout)->symbols)
			if (streq(symbol->name, kernel->reference_symbol))
				reading->kernel_shift = kernel->file_offset - symbol->start;
		reading->has_kernel_shift = true;
	}
	address->vaddr = place - reading->kernel_shift;
	return reading->kernel_shift != UINT64_MAX;
}

static void find_in_file(struct resolver *resolver, const struct binary *binary, uint64_t place,
			 struct resolution *result)
{
	struct address at;
	struct symbol from_breakpad;
	if (!address_in_file(resolver, binary, place, &at))
		return;
	struct elf_file *code = at.code;
	const struct symbol *symbol = code ? elf_symbol_at(code, code, at.vaddr) : NULL;
	struct elf_file *debug =
		symbol && code->has_symtab ? NULL : finder_debug(resolver->finder, binary);
	const struct symbol *fuller = debug ? elf_symbol_at(debug, code, at.vaddr) : NULL;
	/* An exported name is the one that callers wrote. */
	if (!symbol || (fuller && symbol->is_label))
		symbol = fuller;
	const bool is_stub = code && (!symbol || symbol->is_label) &&
			     elf_in_plt(code, at.vaddr, &(uint64_t){ 0 });
	if (is_stub)
		symbol = symtab_find(elf_plt_symbols(code), at.vaddr);
	struct breakpad *symbols =
		symbol || is_stub ? NULL : finder_breakpad(resolver->finder, binary);
	const struct symbol *described =
		!symbol && code ? symtab_find(elf_functions(code), at.vaddr) : NULL;
	if (symbols && breakpad_find(symbols, at.vaddr - at.base, &from_breakpad)) {
		from_breakpad.start += at.base;
		if (!from_breakpad.is_label || !described ||
		    described->start <= from_breakpad.start)
			symbol = &from_breakpad;
	}
	symbol = symbol ? symbol : described;
	const uint64_t start = symbol ? symbol->start : at.vaddr;
	*result = (struct resolution){ symbol ? symbol->name : NULL, false, start - at.base,
				       at.vaddr - start };
}

static void find_in_kernel(struct resolver *resolver, const struct binary *binary, uint64_t address,
			   struct resolution *result)
{
	struct symbol symbol = { .start = address };
	struct address at;
	if (!kernel_names_find(resolver->kernel, kernel_of(resolver), binary, address, &symbol) &&
	    binary->kind == BINARY_KERNEL && address_in_vmlinux(resolver, binary, address, &at)) {
		const struct symbol *found = elf_symbol_at(at.layout, NULL, at.vaddr);
		if (found)
			symbol = (struct symbol){ .start = address - (at.vaddr - found->start),
						  .name = found->name };
	}
	const uint64_t base = symbol.start >= binary->start ? binary->start : 0;
	*result = (struct resolution){ symbol.name, false, symbol.start - base,
				       address - symbol.start };
}

void resolver_find(struct resolver *resolver, const struct binary *binary, uint64_t place,
		   struct resolution *result)
{
	*result = (struct resolution){ .start = place };
	switch (binary->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		find_in_file(resolver, binary, place, result);
		break;
	case BINARY_KERNEL:
	case BINARY_MODULE:
		find_in_kernel(resolver, binary, place, result);
		break;
	case BINARY_KERNEL_STUB:
		*result = (struct resolution){ binary->path, true, 0, place - binary->start };
		break;
	case BINARY_ANONYMOUS:
		result->symbol =
			jit_table_find(resolver_jit(resolver, binary, true), place, &result->start);
		result->is_verbatim = true;
		result->offset = (uint32_t)(place - result->start);
		break;
	case BINARY_UNKNOWN:
		break;
	}
}

static struct dwarf_index *dwarf_of(struct resolver *resolver, const struct binary *binary,
				    struct elf_file *code)
{
	struct reading *reading = reading_of(resolver, binary);
	if (reading->has_sought_dwarf)
		return reading->dwarf;
	reading->has_sought_dwarf = true;
	struct elf_file *file =
		code && elf_has_dwarf(code) ? code : finder_debug(resolver->finder, binary);
	if (file && elf_has_dwarf(file))
		reading->dwarf = dwarf_index_create(
			file, finder_shared_debug(resolver->finder, binary, file),
			resolver->options->cache);
	return reading->dwarf;
}

void resolver_trace(struct resolver *resolver, const struct binary *binary, uint64_t place,
		    bool wants_inlines, bool wants_lines, source_frame_vec *frames)
{
	struct address at;
	const bool has_address =
		(wants_inlines || wants_lines) &&
		(binary_is_file(binary) ? address_in_file(resolver, binary, place, &at)
					: binary->kind == BINARY_KERNEL &&
						  address_in_vmlinux(resolver, binary, place, &at));
	struct dwarf_index *dwarf = has_address ? dwarf_of(resolver, binary, at.code) : NULL;
	struct breakpad *symbols =
		has_address && !dwarf ? finder_breakpad(resolver->finder, binary) : NULL;
	if (dwarf)
		dwarf_index_trace(dwarf, at.vaddr, wants_inlines, wants_lines, frames);
	else if (symbols)
		breakpad_trace(symbols, at.vaddr - at.base, wants_inlines, frames);
	else
		vec_push(frames, { 0 });
}

void resolver_trim(struct resolver *resolver, const struct binary *binary)
{
	const struct dwarf_index *dwarf = reading_of(resolver, binary)->dwarf;
	finder_trim(resolver->finder, binary);
	if (dwarf)
		dwarf_index_trim(dwarf);
}

struct error *resolver_problem(struct resolver *resolver, const struct binary *binary)
{
	if (binary->kind == BINARY_UNKNOWN)
		return error_new("the recording has no mapping for these addresses");
	if (binary->kind == BINARY_ANONYMOUS && resolver_jit(resolver, binary, true)->functions.len)
		return error_new(
			"the runtime's list of generated code does not cover these addresses");
	if (binary->kind == BINARY_ANONYMOUS)
		return error_hint(error_new("this code was generated while the program ran, and "
					    "its runtime left no names"),
				  "run node with --perf-basic-prof, or java with "
				  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
				  "-XX:+PreserveFramePointer");
	TRY(finder_problem(resolver->finder, binary));
	if (binary_in_kernel(binary))
		return kernel_names_problem(resolver->kernel, kernel_of(resolver));
	const struct elf_file *code = finder_code(resolver->finder, binary);
	if (!code)
		return error_new("it is not a file");
	if (binary->kind == BINARY_VDSO)
		return error_new("the kernel keeps no names for the vDSO's inner functions");
	if (code->has_symtab || finder_debug(resolver->finder, binary) ||
	    finder_breakpad(resolver->finder, binary))
		return error_new("its symbol table does not cover this code");
	return error_hint(error_new("%s is stripped%s", binary->path,
				    finder_has_servers(resolver->finder)
					    ? ", and no server has its symbols"
					    : ""),
			  "install its debug symbols (a -dbgsym or -debuginfo package), set "
			  "DEBUGINFOD_URLS, or add its build folder to symbols.path");
}
