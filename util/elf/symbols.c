/* Reads the functions of an ELF symbol table. */
#include "elf/go.h"

/* Where a section of code ends, or 0 for any other kind. */
static uint64_t code_end(const struct elf_file *file, size_t index)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_getscn(file->elf, index);
	return section && gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR
		       ? header.sh_addr + header.sh_size
		       : 0;
}

static void add_symbol(struct elf_file *file, const GElf_Sym *entry, const char *name)
{
	const int type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
	struct symbol symbol = { entry->st_value, name, (uint32_t)MIN(entry->st_size, UINT32_MAX),
				 binding == STB_LOCAL  ? SCOPE_LOCAL
				 : binding == STB_WEAK ? SCOPE_WEAK
						       : SCOPE_GLOBAL,
				 entry->st_size == 0 };
	/* On 32-bit Arm the lowest bit marks Thumb code. */
	if (file->machine == EM_ARM)
		symbol.start &= ~UINT64_C(1);
	if (type == STT_NOTYPE || symbol.is_label) {
		const uint64_t end = code_end(file, entry->st_shndx);
		/* $x and $d only tell code from data. */
		if (end <= symbol.start || !*name || *name == '$' || after_prefix(name, ".L"))
			return;
		if (symbol.is_label)
			symbol.size = (uint32_t)MIN(end - symbol.start, UINT32_MAX);
	}
	symtab_add(&file->symbols, symbol);
}

static void read_table(struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *entries = elf_getdata(section, NULL);
	const struct cursor names = elf_section_bytes(file, elf_getscn(file->elf, header->sh_link));
	if (!entries || !cursor_left(&names) || names.end[-1] != '\0')
		return;
	GElf_Sym entry;
	vec_reserve(&file->symbols.symbols, entries->d_size / sizeof(Elf64_Sym));
	for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
		const int type = GELF_ST_TYPE(entry.st_info);
		if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
		    entry.st_shndx != SHN_UNDEF && entry.st_name &&
		    entry.st_name < cursor_left(&names))
			add_symbol(file, &entry, (const char *)names.at + entry.st_name);
	}
}

const struct symtab *elf_symbols(struct elf_file *file)
{
	if (file->has_read_symbols)
		return &file->symbols;
	file->has_read_symbols = true;
	GElf_Shdr header;
	Elf_Scn *section = elf_section(file, ".symtab", &header);
	if (!section)
		section = elf_section(file, ".dynsym", &header);
	if (section)
		read_table(file, section, &header);

	if (!file->has_symtab) {
		const struct go_table table = go_table_of(file);
		go_add_symbols(&table, &file->symbols);
	}
	mapped_file_trim(&file->mapping);
	symtab_sort(&file->symbols);
	return &file->symbols;
}
