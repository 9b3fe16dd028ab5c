/* An ELF file, through the symbol readers and the derivation of unwind rules. */
#include "symbol/resolver.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct recording recording = { 0 };
	const struct symbol_options options = { 0 };
	struct elf_file *file = NULL;
	AUTO(machine) struct machine machine;
	machine_init(&machine);
	if (error_discard(elf_file_open(open_memory_file(data, size), "fuzz", ELF_MAPPED, &file)))
		return 0;
	const struct arch *arch = file->machine == EM_AARCH64 ? &arch_arm64
				  : file->machine == EM_386   ? &arch_i386
							      : &arch_x86_64;
	const struct binary *binary = machine_map(
		&machine,
		&(struct mmap_record){ .start = 4096, .size = size, .path = "/absent/fuzz" });
	AUTO(resolver) struct resolver *resolver = resolver_create(&recording, &machine, &options);
	AUTO(rule_book)
	struct rule_book book = { .source = finder_code_source(resolver_finder(resolver)) };
	finder_provide(resolver_finder(resolver), binary, file);
	for (uint64_t place = 0; place < size; place += size / 300 + 1) {
		struct resolution found;
		AUTO(vec) source_frame_vec frames = { 0 };
		resolver_find(resolver, binary, place, &found);
		resolver_trace(resolver, binary, place, true, true, &frames);
		rule_derive(&book, arch, binary, place, place % 2);
	}
	return 0;
}
