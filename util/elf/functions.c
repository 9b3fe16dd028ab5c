/* Where functions start and end, by .eh_frame. libdw reads the entries but does not tell their
 * ranges. */
#include <dwarf.h>

#include "elf/elf_file.h"

static uint64_t read_encoded(const struct elf_file *file, struct cursor *in, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return file->is_64_bit ? cursor_u64(in) : cursor_u32(in);
	case DW_EH_PE_udata4:
		return cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (uint64_t)cursor_i32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(in);
	default:
		in->overrun = true;
		return 0;
	}
}

static uint8_t address_encoding(const struct elf_file *file, const Dwarf_CIE *cie)
{
	struct cursor in =
		cursor_over(cie->augmentation_data, cie->augmentation_data_size, file->swap);
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&in);
		if (*letter == 'L')
			cursor_u8(&in);
		else if (*letter == 'P')
			read_encoded(file, &in, cursor_u8(&in));
	}
	return DW_EH_PE_absptr;
}

static void read_entries(struct elf_file *file, Elf_Data *data, uint64_t section_vaddr)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
	AUTO(idmap) struct idmap encodings = { 0 };
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0; offset = next) {
		if (entry.CIE_id == DW_CIE_ID_64) {
			*idmap_entry(&encodings, offset, 0) = address_encoding(file, &entry.cie);
			continue;
		}
		const uint32_t encoding = idmap_get(&encodings, entry.fde.CIE_pointer, 0);
		struct cursor in = { entry.fde.start, entry.fde.end, file->swap, false };
		uint64_t start = read_encoded(file, &in, (uint8_t)encoding);
		const uint64_t size = read_encoded(file, &in, (uint8_t)encoding);
		if ((encoding & 0x70) == DW_EH_PE_pcrel)
			start += section_vaddr +
				 (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
		if (!in.overrun && size && size <= UINT32_MAX)
			symtab_add(
				&file->functions,
				(struct symbol){ .start = file->is_64_bit ? start : (uint32_t)start,
						 .size = (uint32_t)size });
	}
}

const struct symtab *elf_functions(struct elf_file *file)
{
	if (file->has_read_functions)
		return &file->functions;
	file->has_read_functions = true;
	GElf_Shdr header;
	Elf_Scn *section = elf_section(file, ".eh_frame", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	if (data && data->d_buf)
		read_entries(file, data, header.sh_addr);
	mapped_file_trim(&file->mapping);
	symtab_sort(&file->functions);
	return &file->functions;
}

const struct symbol *elf_symbol_at(struct elf_file *names, struct elf_file *code, uint64_t vaddr)
{
	const struct symbol *symbol = symtab_find(elf_symbols(names), vaddr);
	if (!symbol || !symbol->is_label || !code)
		return symbol;
	/* A label reaches to the next symbol, but not into a function whose own was stripped. */
	const struct symbol *function = symtab_before(elf_functions(code), vaddr);
	return function && function->start > symbol->start ? NULL : symbol;
}
