/* Names PLT stubs by the GOT slot that each jumps through, which works for every linker's layout.
 */
#include "elf/elf_file.h"

static bool is_plt(const struct elf_file *file, const GElf_Shdr *header)
{
	if (!(header->sh_flags & SHF_EXECINSTR) || header->sh_type == SHT_NOBITS)
		return false;
	const char *name = elf_section_name(file, header);
	return after_prefix(name, ".plt") || streq(name, ".iplt");
}

bool elf_in_plt(const struct elf_file *file, uint64_t vaddr, uint64_t *plt_start)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    vaddr - header.sh_addr < header.sh_size) {
			*plt_start = header.sh_addr;
			return is_plt(file, &header);
		}
	}
	return false;
}

struct stub {
	uint64_t start;
	uint32_t size;
};

struct stubs {
	VEC(struct stub) all;
	struct idmap by_slot;
};

static void add_stub(struct stubs *stubs, uint64_t start, uint32_t size, uint64_t slot)
{
	*idmap_entry(&stubs->by_slot, slot, 0) = (uint32_t)stubs->all.len;
	vec_push(&stubs->all, { start, size });
}

/* Each has a `jmp *slot(%rip)` somewhere in its 8 or 16 bytes. */
static void find_x86_stubs(struct cursor code, const GElf_Shdr *header, struct stubs *stubs)
{
	const bool is_short = cursor_left(&code) >= 8 && memcmp(code.at, "\xff\x25", 2) == 0 &&
			      memcmp(code.at + 6, "\x66\x90", 2) == 0;
	const uint32_t size = is_short ? 8 : 16;
	for (uint64_t start = header->sh_addr; cursor_left(&code) >= size; start += size) {
		const struct cursor stub = cursor_split(&code, size);
		const uint8_t *jump = memmem(stub.at, size - 4, "\xff\x25", 2);
		if (!jump)
			continue;
		struct cursor operand = cursor_over(jump + 2, 4, false);
		add_stub(stubs, start, size,
			 start + (uint64_t)(jump + 6 - stub.at) + (uint64_t)cursor_i32(&operand));
	}
}

/* Each has `adrp x16, page; ldr x17, [x16, #offset]`, perhaps after a `bti c`. */
static void find_arm64_stubs(struct cursor code, const GElf_Shdr *header, struct stubs *stubs)
{
	uint32_t before = 0, adrp = 0;
	for (uint64_t address = header->sh_addr - 4; cursor_left(&code) >= 4; address += 4) {
		const uint32_t load = cursor_u32(&code);
		if ((adrp & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211) {
			const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
			const uint64_t page = (address & ~UINT64_C(0xfff)) +
					      (((pages ^ 0x100000) - 0x100000) << 12);
			const uint32_t lead = before == 0xd503245f ? 4 : 0;
			add_stub(stubs, address - lead, 16 + lead,
				 page + (uint64_t)(load >> 10 & 0xfff) * 8);
		}
		before = adrp;
		adrp = load;
	}
}

/* A slot is filled by name, or by a resolver that picks one of several implementations. */
static const char *slot_name(struct elf_file *file, const GElf_Shdr *relocations,
			     const GElf_Rela *relocation)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *table = elf_getscn(file->elf, relocations->sh_link);
	if (!GELF_R_SYM(relocation->r_info)) {
		const struct symbol *resolver =
			symtab_find(&file->symbols, (uint64_t)relocation->r_addend);
		return resolver && resolver->start == (uint64_t)relocation->r_addend
			       ? resolver->name
			       : NULL;
	}
	if (!table || !gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

static void name_stubs(struct elf_file *file, const struct stubs *stubs, struct symtab *named)
{
	GElf_Shdr header;
	GElf_Rela relocation;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *entries = elf_getdata(section, NULL);
		for (int i = 0; entries && gelf_getrela(entries, i, &relocation); i++) {
			const uint32_t stub = idmap_get(&stubs->by_slot, relocation.r_offset, 0);
			const char *name =
				stub == NO_ID ? NULL : slot_name(file, &header, &relocation);
			if (!name)
				continue;
			AUTO(heap)
			char *full = must_asprintf("%.*s@plt", (int)strcspn(name, "@"), name);
			symtab_add(named, (struct symbol){
						  stubs->all.at[stub].start,
						  arena_copy(&file->names, full, strlen(full)),
						  stubs->all.at[stub].size, SCOPE_GLOBAL, false });
		}
	}
}

const struct symtab *elf_plt_symbols(struct elf_file *file)
{
	if (file->has_read_stubs)
		return &file->stubs;
	file->has_read_stubs = true;
	struct stubs stubs = { 0 };
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !is_plt(file, &header))
			continue;
		if (file->machine == EM_X86_64)
			find_x86_stubs(elf_section_bytes(file, section), &header, &stubs);
		else if (file->machine == EM_AARCH64)
			find_arm64_stubs(elf_section_bytes(file, section), &header, &stubs);
	}
	elf_symbols(file);
	name_stubs(file, &stubs, &file->stubs);
	symtab_sort(&file->stubs);
	vec_free(&stubs.all);
	idmap_cleanup(&stubs.by_slot);
	return &file->stubs;
}
