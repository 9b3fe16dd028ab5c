/* One open ELF file. Its tables load on first use, so only one thread may use it at a time. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/build_id.h"
#include "base/file.h"
#include "base/intern.h"
#include "elf/symtab.h"

enum elf_access {
	ELF_MAPPED,
	ELF_COPIED, /* read as needed, so that someone overwriting the file cannot crash us */
};

struct elf_segment {
	uint64_t file_offset, vaddr, file_size, memory_size;
	bool is_code;
};

struct elf_file {
	Elf *elf;
	int fd;			    /* -1 once it is mapped */
	struct mapped_file mapping; /* libelf's, with ELF_MAPPED */
	char *path;
	uint16_t machine;
	bool is_64_bit, swap, has_symtab;
	uint64_t entry;
	struct build_id build_id;
	VEC(struct elf_segment) segments;
	bool is_fitted; /* its own offsets do not hold, so a place in it is an address less `fit` */
	uint64_t fit;

	bool has_read_symbols, has_read_stubs, has_read_functions, has_read_dwarf;
	struct symtab symbols, stubs, functions;
	struct arena names;
	Dwarf *dwarf;
};

/* Takes over `fd`. An error says what the file is instead, without naming it. */
MUST_USE struct error *elf_file_open(int fd, const char *path, enum elf_access access,
				     struct elf_file **result);
/* An error names the file. */
MUST_USE struct error *elf_file_open_path(const char *path, struct elf_file **result);
/* Takes over one that is not mapped, and returns a copy that needs no descriptor, or else it. */
struct elf_file *elf_file_move_to_memory(struct elf_file *file);
void elf_file_close(struct elf_file *file);
DEFINE_AUTO(elf_file, struct elf_file, elf_file_close)

/* Android maps libraries straight from the zip file that holds an app. */
static inline bool is_package_path(const char *path)
{
	return ends_with(path, ".apk") || ends_with(path, ".zip") || ends_with(path, ".jar");
}

/* Takes over `fd`. If it is a zip file, returns the library in it that `offset` is part of. */
int elf_open_packaged(int fd, uint64_t offset);
/* For a debug file or a packaged library: finds which of its segments a mapping shows. */
void elf_fit_to_mapping(struct elf_file *file, uint64_t file_offset, uint64_t size);
/* NULL when it has none. */
const char *elf_soname(const struct elf_file *file);
bool elf_vaddr_of(const struct elf_file *file, uint64_t file_offset, uint64_t *vaddr);
/* Copies up to `size` bytes from `vaddr`, and returns how many there were. */
size_t elf_read(const struct elf_file *file, uint64_t vaddr, uint8_t *bytes, size_t size);
/* NULL when there is no such section, or its contents were left out. `header` may be NULL. */
Elf_Scn *elf_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
const char *elf_section_name(const struct elf_file *file, const GElf_Shdr *header);
/* Empty for a NULL section. */
struct cursor elf_section_bytes(const struct elf_file *file, Elf_Scn *section);

static inline bool elf_has_dwarf(const struct elf_file *file)
{
	return elf_section(file, ".debug_info", NULL) || elf_section(file, ".zdebug_info", NULL);
}

/* Whether it holds its code, which a file of debug information does not. */
bool elf_has_code(const struct elf_file *file);
/* NULL when it has none. */
Dwarf *elf_dwarf(struct elf_file *file);

/* The symbol in `names` that covers `vaddr`, or NULL. `code` may be the same file, or NULL. */
const struct symbol *elf_symbol_at(struct elf_file *names, struct elf_file *code, uint64_t vaddr);
/* The functions of .symtab, or else of .dynsym. */
const struct symtab *elf_symbols(struct elf_file *file);
/* The nameless ranges that the unwind tables describe. */
const struct symtab *elf_functions(struct elf_file *file);
/* Whether `vaddr` is in a PLT, and where that starts. */
bool elf_in_plt(const struct elf_file *file, uint64_t vaddr, uint64_t *plt_start);
const struct symtab *elf_plt_symbols(struct elf_file *file);

/* Stamps tell whether a file is the one that was recorded, when the recording has no build-id. */
enum { NO_STAMP = 0, STAMP_OF_LOST_FILE = 1 };
uint32_t stamp_of_build_id(const struct build_id *id);
/* Of the build-id if there is one, or else of every byte. */
uint32_t elf_stamp(const struct elf_file *file);
