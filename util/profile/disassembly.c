#include "profile/disassembly.h"

#include <capstone/capstone.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/library.h"
#include "symbol/demangle.h"

#define QUOTED(text) #text
#define CAPSTONE_FILE(version) "libcapstone.so." QUOTED(version)
#define CAPSTONE_FUNCTIONS(each)                                                   \
	each(cs_open) each(cs_close) each(cs_option) each(cs_malloc) each(cs_free) \
		each(cs_disasm_iter)
DEFINE_LIBRARY(capstone, CAPSTONE_FILE(CS_API_MAJOR), "Capstone", CAPSTONE_FUNCTIONS)

struct listing {
	struct resolver *resolver;
	struct annotated_function *function;
	uint64_t size, place_less_address;
};

/* For a branch that leaves the function. */
static char *text_of(const struct listing *listing, const cs_insn *code)
{
	const char *operand = code->op_str + (*code->op_str == '#');
	char *end = NULL;
	const uint64_t target = after_prefix(operand, "0x") ? strtoull(operand, &end, 16) : 0;
	const bool is_branch =
		end && !*end &&
		(strchr("jb", *code->mnemonic) || after_prefix(code->mnemonic, "call"));
	struct resolution found = { 0 };
	if (is_branch && target - listing->function->start >= listing->size)
		resolver_find(listing->resolver, listing->function->binary,
			      target + listing->place_less_address, &found);
	if (!found.symbol)
		return must_asprintf(*code->op_str ? "%-7s %s" : "%s%s", code->mnemonic,
				     code->op_str);
	AUTO(vec) byte_buf name = { 0 };
	if (found.is_verbatim)
		buf_str(&name, found.symbol);
	else
		demangle(found.symbol, &name);
	return must_asprintf("%-7s %s <%s>", code->mnemonic, code->op_str, buf_cstr(&name));
}

static void add_instruction(const struct listing *listing, uint64_t address, char *text)
{
	AUTO(vec) source_frame_vec frames = { 0 };
	resolver_trace(listing->resolver, listing->function->binary,
		       address + listing->place_less_address, false, true, &frames);
	vec_push(&listing->function->instructions, { .address = address,
						     .text = text,
						     .file = frames.at[0].file,
						     .line = frames.at[0].line });
}

static struct error *decode(const struct listing *listing, unsigned machine, const uint8_t *bytes,
			    size_t left)
{
	struct capstone api;
	csh handle;
	TRY(capstone_load(&api));
	if ((machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64) ||
	    api.cs_open(machine == EM_AARCH64 ? CS_ARCH_ARM64 : CS_ARCH_X86,
			machine == EM_AARCH64 ? CS_MODE_ARM
			: machine == EM_386   ? CS_MODE_32
					      : CS_MODE_64,
			&handle) != CS_ERR_OK)
		return error_new("its code is neither x86 nor arm64");
	if (machine != EM_AARCH64)
		api.cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	cs_insn *code = must_have(api.cs_malloc(handle));
	for (uint64_t address = listing->function->start; left;) {
		if (api.cs_disasm_iter(handle, &bytes, &left, &address, code)) {
			add_instruction(listing, code->address, text_of(listing, code));
			continue;
		}
		/* On x86 its length is unknown too, so what follows may be out of step. */
		const size_t skipped = MIN(left, (size_t)(machine == EM_AARCH64 ? 4 : 1));
		add_instruction(
			listing, address,
			must_strdup(machine == EM_AARCH64
					    ? "(unknown to Capstone)"
					    : "(unknown to Capstone; the next few may be wrong)"));
		bytes += skipped, left -= skipped, address += skipped;
	}
	api.cs_free(code, 1);
	api.cs_close(&handle);
	return NULL;
}

struct error *disassemble(struct resolver *resolver, struct annotated_function *function,
			  uint64_t place, uint64_t offset)
{
	struct finder *finder = resolver_finder(resolver);
	struct elf_file *code =
		binary_in_kernel(function->binary) || function->binary->kind == BINARY_ANONYMOUS
			? NULL
			: finder_code(finder, function->binary);
	struct stat status;
	uint64_t address;
	if (!code || !elf_vaddr_of(code, place, &address))
		return error_new("the code of %s is not at hand", function->binary->name);
	struct elf_file *debug = finder_debug(finder, function->binary);
	const struct symbol *symbol = elf_symbol_at(debug ? debug : code, code, address);
	if (!symbol || symbol->start != address - offset || !symbol->size ||
	    symbol->size > 16 * MIB)
		return error_new("no symbol table gives its size");
	AUTO(heap) uint8_t *bytes = must_malloc(symbol->size);
	function->start = symbol->start;
	function->built_ns = stat(code->path, &status) == 0 ? timespec_ns(status.st_mtim) : 0;
	return decode(&(struct listing){ resolver, function, symbol->size, place - address },
		      code->machine, bytes, elf_read(code, symbol->start, bytes, symbol->size));
}
