#include "elf/elf_file.h"

#include <errno.h>

#include "base/file.h"
#include "base/hash.h"

static struct build_id read_notes(const struct elf_file *file, uint64_t offset, uint64_t size,
				  uint64_t alignment)
{
	const Elf_Data *data =
		size <= MIB ? elf_getdata_rawchunk(file->elf, (int64_t)offset, size, ELF_T_BYTE)
			    : NULL;
	return data ? build_id_from_notes(cursor_over(data->d_buf, data->d_size, file->swap),
					  alignment == 8 ? 8 : 4)
		    : (struct build_id){ 0 };
}

static void read_layout(struct elf_file *file)
{
	/* Sections come first: a debug file keeps program headers that no longer describe it. */
	GElf_Shdr section;
	for (Elf_Scn *at = NULL; !file->build_id.size && (at = elf_nextscn(file->elf, at));)
		if (gelf_getshdr(at, &section) && section.sh_type == SHT_NOTE)
			file->build_id = read_notes(file, section.sh_offset, section.sh_size,
						    section.sh_addralign);
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			vec_push(&file->segments,
				 { segment.p_offset, segment.p_vaddr, segment.p_filesz,
				   segment.p_memsz, segment.p_flags & PF_X });
		else if (segment.p_type == PT_NOTE && !file->build_id.size)
			file->build_id = read_notes(file, segment.p_offset, segment.p_filesz,
						    segment.p_align);
	}
}

struct error *elf_file_open(int fd, const char *path, enum elf_access access,
			    struct elf_file **result)
{
	AUTO(elf_file) struct elf_file *file = NEW(struct elf_file);
	GElf_Ehdr header;
	file->fd = fd;
	file->path = must_strdup(path);
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, access == ELF_MAPPED ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header))
		return error_new("not an ELF file");
	if (access == ELF_MAPPED) {
		elf_cntl(file->elf, ELF_C_FDDONE);
		fd_cleanup(&file->fd);
		file->mapping.data = (uint8_t *)elf_rawfile(file->elf, &file->mapping.size);
		if (!file->mapping.data)
			return error_new("it cannot be mapped into memory");
	}
	file->machine = header.e_machine;
	file->entry = header.e_entry;
	file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	file->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) !=
		     (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	read_layout(file);
	file->has_symtab = elf_section(file, ".symtab", NULL) != NULL;
	*result = TAKE(file);
	return NULL;
}

struct elf_file *elf_file_move_to_memory(struct elf_file *file)
{
	AUTO(mapped_file) struct mapped_file contents;
	struct elf_file *copy = NULL;
	if (error_discard(mapped_file_open(file->fd, &contents)) ||
	    error_discard(elf_file_open(open_memory_file(contents.data, contents.size), file->path,
					ELF_MAPPED, &copy)) ||
	    !copy)
		return file;
	copy->is_fitted = file->is_fitted;
	copy->fit = file->fit;
	elf_file_close(file);
	return copy;
}

struct error *elf_file_open_path(const char *path, struct elf_file **result)
{
	const int fd = open_regular(path);
	if (fd < 0)
		return error_system(errno, "cannot open %s", path);
	struct error *error = elf_file_open(fd, path, ELF_COPIED, result);
	return error ? error_hint(error_context(error, "%s", path),
				  "name a program, a library or a debug file")
		     : NULL;
}

/* Libraries are stored whole and on page boundaries, so the nearest header before the offset is
 * theirs. */
int elf_open_packaged(int fd, uint64_t offset)
{
	enum { PAGE = 4096 };
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	if (pread(fd, &header, 2, 0) != 2 || memcmp(&header, "PK", 2) != 0)
		return fd;
	for (offset &= ~(uint64_t)(PAGE - 1);
	     offset && pread(fd, &header, sizeof(header), (off_t)offset) == sizeof(header);
	     offset -= PAGE) {
		if (memcmp(&header, ELFMAG, SELFMAG) != 0)
			continue;
		const uint64_t size =
			header.wide.e_ident[EI_CLASS] == ELFCLASS64
				? header.wide.e_shoff + header.wide.e_shnum * sizeof(Elf64_Shdr)
				: header.narrow.e_shoff +
					  header.narrow.e_shnum * sizeof(Elf32_Shdr);
		AUTO(heap) char *image = size <= 2048 * MIB ? must_malloc(size) : NULL;
		if (!image || pread(fd, image, size, (off_t)offset) != (ssize_t)size)
			break;
		close(fd);
		return open_memory_file(image, size);
	}
	return fd;
}

void elf_fit_to_mapping(struct elf_file *file, uint64_t file_offset, uint64_t size)
{
	file->is_fitted = true;
	file->fit = UINT64_MAX;
	vec_each(segment, &file->segments) {
		for (uint64_t page = 4 * KIB;
		     segment->is_code && page <= 64 * KIB && file->fit == UINT64_MAX; page *= 4) {
			const uint64_t start = segment->vaddr & ~(page - 1);
			if (align_up(segment->vaddr + segment->memory_size, page) - start == size)
				file->fit = start - file_offset;
		}
	}
}

const char *elf_soname(const struct elf_file *file)
{
	GElf_Shdr header;
	GElf_Dyn entry;
	Elf_Scn *section = elf_section(file, ".dynamic", &header);
	Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
	for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return elf_strptr(file->elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	fd_cleanup(&file->fd);
	symtab_cleanup(&file->symbols);
	symtab_cleanup(&file->stubs);
	symtab_cleanup(&file->functions);
	arena_cleanup(&file->names);
	vec_free(&file->segments);
	free(file->path);
	free(file);
}

bool elf_vaddr_of(const struct elf_file *file, uint64_t file_offset, uint64_t *vaddr)
{
	*vaddr = file_offset + file->fit;
	if (file->is_fitted)
		return file->fit != UINT64_MAX;
	vec_each(segment, &file->segments) {
		if (file_offset - segment->file_offset < segment->file_size) {
			*vaddr = file_offset - segment->file_offset + segment->vaddr;
			return true;
		}
	}
	return false;
}

static size_t read_at(const struct elf_file *file, uint64_t offset, uint8_t *bytes, size_t size)
{
	if (file->fd >= 0) {
		const ssize_t got = pread(file->fd, bytes, size, (off_t)offset);
		return got < 0 ? 0 : (size_t)got;
	}
	size_t file_size = 0;
	const char *contents = elf_rawfile(file->elf, &file_size);
	if (!contents || offset >= file_size)
		return 0;
	size = MIN(size, file_size - offset);
	memcpy(bytes, contents + offset, size);
	return size;
}

size_t elf_read(const struct elf_file *file, uint64_t vaddr, uint8_t *bytes, size_t size)
{
	vec_each(segment, &file->segments) {
		const uint64_t into = vaddr - segment->vaddr;
		if (into < segment->file_size)
			return read_at(file, segment->file_offset + into, bytes,
				       MIN(size, segment->file_size - into));
	}
	return 0;
}

const char *elf_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(file->elf, &names) == 0
				   ? elf_strptr(file->elf, names, header->sh_name)
				   : NULL;
	return name ? name : "";
}

Elf_Scn *elf_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	header = header ? header : &unwanted;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    streq(elf_section_name(file, header), name))
			return section;
	return NULL;
}

struct cursor elf_section_bytes(const struct elf_file *file, Elf_Scn *section)
{
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size, file->swap)
				   : cursor_over(NULL, 0, false);
}

bool elf_has_code(const struct elf_file *file)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			return header.sh_type != SHT_NOBITS;
	return true;
}

Dwarf *elf_dwarf(struct elf_file *file)
{
	if (!file->has_read_dwarf)
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	file->has_read_dwarf = true;
	return file->dwarf;
}

static uint32_t stamp_from_hash(uint64_t hash)
{
	return MAX((uint32_t)hash, STAMP_OF_LOST_FILE + 1);
}

uint32_t stamp_of_build_id(const struct build_id *id)
{
	return stamp_from_hash(XXH3_64bits(id->bytes, sizeof(id->bytes)));
}

uint32_t elf_stamp(const struct elf_file *file)
{
	if (file->build_id.size)
		return stamp_of_build_id(&file->build_id);
	const size_t chunk_size = 256 * KIB;
	AUTO(heap) uint8_t *chunk = must_malloc(chunk_size);
	uint64_t hash = 0, offset = 0;
	for (size_t got; (got = read_at(file, offset, chunk, chunk_size)); offset += got)
		hash = XXH3_64bits_withSeed(chunk, got, hash);
	return stamp_from_hash(hash);
}
