/* libdw would unpack every section with zlib, one after another, and knows no zstd. */
#include "elf/debug_sections.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/parallel.h"

static const char *const wanted[] = { "info",	"line",	    "line_str", "str",	       "abbrev",
				      "ranges", "rnglists", "addr",	"str_offsets", "aranges" };
enum {
	LINE = 1,
	LINE_STRINGS,
	STRINGS,
	WANTED = ARRAY_SIZE(wanted),
	STORED = 0,
	ZLIB = 1,
	ZSTD = 2
};

struct piece {
	struct cursor packed;
	uint32_t method;
	size_t size, offset;
};

struct unpacking {
	struct loop loop;
	struct piece pieces[WANTED];
	char *image;
};

static struct piece find_piece(const struct elf_file *file, const char *suffix)
{
	char name[32];
	GElf_Shdr header;
	snprintf(name, sizeof(name), ".debug_%s", suffix);
	Elf_Scn *section = elf_section(file, name, &header);
	snprintf(name, sizeof(name), ".zdebug_%s", suffix);
	Elf_Scn *old_style = section ? NULL : elf_section(file, name, &header);
	const Elf_Data *data =
		section || old_style ? elf_rawdata(section ? section : old_style, NULL) : NULL;
	struct piece piece = { .packed = cursor_over(data ? data->d_buf : NULL,
						     data && data->d_buf ? data->d_size : 0,
						     file->swap) };
	piece.size = cursor_left(&piece.packed);
	if (old_style) {
		piece.packed.swap = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
		cursor_take(&piece.packed, strlen("ZLIB"));
		piece.size = cursor_u64(&piece.packed);
		piece.method = ZLIB;
	} else if (section && header.sh_flags & SHF_COMPRESSED) {
		struct cursor head = cursor_split(
			&piece.packed, file->is_64_bit ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));
		piece.method = cursor_u32(&head);
		cursor_take(&head, file->is_64_bit ? 4 : 0);
		piece.size = file->is_64_bit ? cursor_u64(&head) : cursor_u32(&head);
	}
	/* Deflate's limit, which real DWARF is nowhere near. */
	if (piece.size > 1032 * cursor_left(&piece.packed))
		piece.size = 0;
	return piece;
}

static void unpack(struct loop *loop, size_t index, size_t worker)
{
	struct unpacking *job = container_of(loop, struct unpacking, loop);
	struct piece *piece = &job->pieces[index];
	char *out = job->image + piece->offset;
	const size_t packed = cursor_left(&piece->packed);
	bool ok = true;
	(void)worker;
	if (piece->method == STORED) {
		memcpy(out, piece->packed.at, piece->size);
	} else if (piece->method == ZSTD) {
		ok = ZSTD_decompress(out, piece->size, piece->packed.at, packed) == piece->size;
	} else {
		struct libdeflate_decompressor *inflater =
			must_have(libdeflate_alloc_decompressor());
		ok = libdeflate_zlib_decompress(inflater, piece->packed.at, packed, out,
						piece->size, NULL) == LIBDEFLATE_SUCCESS;
		libdeflate_free_decompressor(inflater);
	}
	piece->size = ok ? piece->size : 0;
}

struct image_head {
	Elf64_Ehdr file;
	Elf64_Shdr sections[WANTED + 2];
	char names[WANTED + 1][24];
	uint64_t source; /* tells apart debug files with the same build-id */
};

static void write_head(const struct elf_file *file, const struct unpacking *job,
		       struct image_head *head)
{
	const uint8_t order = (uint8_t)elf_getident(file->elf, NULL)[EI_DATA];
	*head = (struct image_head){ .file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
							    ELFCLASS64, order, EV_CURRENT },
					       .e_type = ET_DYN,
					       .e_machine = file->machine,
					       .e_version = EV_CURRENT,
					       .e_shoff = sizeof(Elf64_Ehdr),
					       .e_ehsize = sizeof(Elf64_Ehdr),
					       .e_shentsize = sizeof(Elf64_Shdr),
					       .e_shnum = WANTED + 2,
					       .e_shstrndx = 1 } };
	head->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					  .sh_offset = offsetof(struct image_head, names),
					  .sh_size = sizeof(head->names) };
	for (size_t i = 0; i < WANTED; i++) {
		snprintf(head->names[i + 1], sizeof(head->names[0]), ".debug_%s", wanted[i]);
		head->sections[i + 2] =
			(Elf64_Shdr){ .sh_name = (uint32_t)((i + 1) * sizeof(head->names[0])),
				      .sh_type = SHT_PROGBITS,
				      .sh_offset = job->pieces[i].offset,
				      .sh_size = job->pieces[i].size };
		/* A packed section ends in a checksum. */
		const size_t tail = MIN(cursor_left(&job->pieces[i].packed), 64);
		head->source =
			XXH3_64bits_withSeed(job->pieces[i].packed.end - tail, tail, head->source);
	}
	Elf_Data parts[] = { { &head->file, ELF_T_EHDR, EV_CURRENT, sizeof(head->file), 0, 0 },
			     { head->sections, ELF_T_SHDR, EV_CURRENT, sizeof(head->sections), 0,
			       0 } };
	array_each(part, parts)
		elf64_xlatetof(part, part, order);
}

static bool use_saved(struct debug_sections *sections, const struct elf_file *file,
		      struct unpacking *job, int fd)
{
	struct image_head expected;
	write_head(file, job, &expected);
	if (fd < 0 || error_discard(mapped_file_open(fd, &sections->saved)))
		return false;
	job->image = (char *)sections->saved.data;
	if (sections->saved.size == sections->size &&
	    memcmp(job->image, (const char *)&expected, sizeof(expected)) == 0)
		return true;
	mapped_file_cleanup(&sections->saved);
	return false;
}

static void unpack_all(struct debug_sections *sections, const struct elf_file *file,
		       struct unpacking *job)
{
	AUTO(team) struct team *team = team_create(sections->size > MIB ? 0 : 1);
	job->image = sections->image = must_calloc(sections->size, 1);
	team_run(team, &job->loop, WANTED);
	write_head(file, job, (struct image_head *)job->image);
}

void debug_sections_open(struct debug_sections *sections, struct elf_file *file, int saved)
{
	struct unpacking job = { .loop = { unpack } };
	size_t size = sizeof(struct image_head);
	bool is_packed = false;
	*sections = (struct debug_sections){ 0 };
	for (size_t i = 0; i < WANTED; i++) {
		job.pieces[i] = find_piece(file, wanted[i]);
		/* dwz may share nothing but strings, and libdw opens no file without units or
		 * lines. */
		if (i == LINE && !find_piece(file, "info").size) {
			job.pieces[i] = find_piece(file, "str");
			is_packed = true;
		}
		job.pieces[i].offset = size;
		size += align_up(job.pieces[i].size, 8);
		is_packed |= job.pieces[i].method != STORED;
	}
	if (is_packed) {
		sections->size = size;
		if (!use_saved(sections, file, &job, saved))
			unpack_all(sections, file, &job);
		sections->elf = elf_memory(job.image, size);
		array_each(piece, job.pieces)
			piece->packed =
				cursor_over(job.image + piece->offset, piece->size, file->swap);
	}
	sections->dwarf =
		dwarf_begin_elf(is_packed ? sections->elf : file->elf, DWARF_C_READ, NULL);
	if (sections->dwarf)
		dwarf_new_oom_handler(sections->dwarf, out_of_memory);
	sections->line = job.pieces[LINE].packed;
	sections->line_strings = job.pieces[LINE_STRINGS].packed;
	sections->strings = job.pieces[STRINGS].packed;
}

void debug_sections_cleanup(struct debug_sections *sections)
{
	dwarf_end(sections->dwarf);
	elf_end(sections->elf);
	free(sections->image);
	mapped_file_cleanup(&sections->saved);
}

int elf_open_mini_debug_info(const struct elf_file *file)
{
	const struct cursor packed =
		elf_section_bytes(file, elf_section(file, ".gnu_debugdata", NULL));
	for (size_t room = 16 * cursor_left(&packed); room && room <= 1024 * MIB; room *= 4) {
		AUTO(heap) uint8_t *image = must_malloc(room);
		size_t used = 0, size = 0;
		const lzma_ret result =
			lzma_stream_buffer_decode(&(uint64_t){ 256 * MIB }, 0, NULL, packed.at,
						  &used, cursor_left(&packed), image, &size, room);
		if (result != LZMA_BUF_ERROR)
			return result == LZMA_OK ? open_memory_file(image, size) : -1;
	}
	return -1;
}
