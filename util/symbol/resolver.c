#include "symbol/resolver.h"

struct resolver {
	const struct machine *machine;
	struct finder *finder;
	struct kernel_names *kernel;
};

struct resolver *resolver_create(const struct recording *recording, const struct machine *machine,
				 const struct symbol_options *options)
{
	struct resolver *resolver = NEW(struct resolver);
	*resolver = (struct resolver){ machine, finder_create(recording, options),
				       kernel_names_create(recording, options) };
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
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

static const struct binary *kernel_of(const struct resolver *resolver)
{
	return resolver->machine->binaries.at[resolver->machine->kernel_binary];
}

static void find_in_file(struct resolver *resolver, const struct binary *binary, uint64_t place,
			 struct resolution *result)
{
	struct elf_file *code = finder_code(resolver->finder, binary);
	uint64_t vaddr;
	if (!code || !elf_vaddr_of(code, place, &vaddr))
		return;
	const struct symbol *symbol = elf_symbol_at(code, code, vaddr);
	struct elf_file *debug =
		symbol && elf_has_symtab(code) ? NULL : finder_debug(resolver->finder, binary);
	const struct symbol *fuller = debug ? elf_symbol_at(debug, code, vaddr) : NULL;
	/* An exported name is the one that callers wrote. */
	if (!symbol || (fuller && symbol->is_label))
		symbol = fuller;
	if ((!symbol || symbol->is_label) && elf_in_plt(code, vaddr, &(uint64_t){ 0 }))
		symbol = symtab_find(elf_plt_symbols(code), vaddr);
	if (!symbol)
		symbol = symtab_find(elf_functions(code), vaddr);
	const uint64_t start = symbol ? symbol->start : vaddr;
	*result = (struct resolution){ symbol ? symbol->name : NULL, false,
				       start - code->segments.at[0].vaddr +
					       code->segments.at[0].file_offset,
				       vaddr - start };
}

static void find_in_kernel(struct resolver *resolver, const struct binary *binary, uint64_t address,
			   struct resolution *result)
{
	struct symbol symbol = { .start = address };
	kernel_names_find(resolver->kernel, kernel_of(resolver), binary, address, &symbol);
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
	case BINARY_UNKNOWN:
		break;
	}
}

struct error *resolver_problem(struct resolver *resolver, const struct binary *binary)
{
	if (binary_in_kernel(binary))
		return kernel_names_problem(resolver->kernel, kernel_of(resolver));
	if (binary->kind == BINARY_UNKNOWN)
		return error_new("the recording has no mapping for these addresses");
	if (binary->kind == BINARY_ANONYMOUS)
		return error_new("this code was generated while the program ran");
	const struct error *problem = finder_problem(resolver->finder, binary);
	if (problem)
		return problem->hint
			       ? error_hint(error_new("%s", problem->message), "%s", problem->hint)
			       : error_new("%s", problem->message);
	const struct elf_file *code = finder_code(resolver->finder, binary);
	if (!code)
		return error_new("it is not a file");
	if (binary->kind == BINARY_VDSO)
		return error_new("the kernel keeps no names for the vDSO's inner functions");
	if (elf_has_symtab(code) || finder_debug(resolver->finder, binary))
		return error_new("its symbol table does not cover this code");
	return error_hint(error_new("%s is stripped", binary->path),
			  "install its debug symbols (its -dbgsym or -debuginfo package), or build "
			  "it without stripping");
}
