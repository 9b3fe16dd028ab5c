#include "symbol/examine.h"

#include <errno.h>
#include <libdeflate.h>

#include "base/file.h"

static struct error *changed(struct error *error)
{
	return error_hint(error, "record again, or point --symfs at a copy of the binary that ran");
}

/* With nothing to identify a file by, it must be the very one that was mapped, and untouched since.
 */
static struct error *check_untouched(const struct wanted_file *wanted, int fd)
{
	const struct recording *recording = wanted->recording;
	const struct file_identity *identity = &wanted->binary->identity;
	struct stat status;
	if (fstat(fd, &status) != 0)
		return error_system(errno, "cannot examine it");
	const enum inode_match match = inode_match(fd, &status, identity);
	const bool is_same_inode = match != OTHER_INODE, has_generation = match == SAME_GENERATION;
	if (!recording_is_from_here(recording) && !has_generation)
		return error_hint(error_new("the recording has no build-id for it, and may come "
					    "from another machine"),
				  "point --symfs at a copy of that machine's files");
	if (wanted->binary->kind == BINARY_VDSO)
		return is_compat_address(wanted->binary->start) == (sizeof(long) == 4)
			       ? NULL
			       : error_new("the recording has no build-id for this 32-bit vDSO");
	/* Gaining a hard link, as perf's cache gives it, changes a file's ctime but not its
	 * contents. */
	const uint64_t touched = timespec_ns(status.st_nlink > 1 ? status.st_mtim : status.st_ctim);
	if ((identity->inode && !is_same_inode) || touched > recording->ended_by_ns)
		return changed(error_new("it has changed since the recording"));
	return NULL;
}

static uint32_t checksum_of(const struct elf_file *file)
{
	size_t size = 0;
	const char *contents = elf_rawfile(file->elf, &size);
	return libdeflate_crc32(0, contents, size);
}

static struct error *check_contents(const struct wanted_file *wanted, const struct elf_file *file)
{
	const struct cache_key *key = &wanted->key;
	if (key->id.size && !build_id_equal(&key->id, &file->build_id))
		return changed(error_new(
			"it is another build: its build-id is %s, and the recording's is %s",
			file->build_id.size ? build_id_text(&file->build_id).text : "missing",
			build_id_text(&key->id).text));
	if (key->id.size)
		return NULL;
	if (wanted->has_checksum)
		return checksum_of(file) == wanted->checksum
			       ? NULL
			       : changed(error_new("it does not match the binary's debuglink"));
	if (key->stamp == STAMP_OF_LOST_FILE)
		return changed(
			error_new("it was replaced or deleted before the recorder could read it"));
	if (key->stamp && key->stamp != elf_stamp(file))
		return changed(error_new("it has changed since the recording"));
	return NULL;
}

struct error *examine_file(const struct wanted_file *wanted, int fd, const char *path,
			   enum trust trust, struct elf_file **result)
{
	const struct binary *binary = wanted->binary;
	AUTO(elf_file) struct elf_file *file = NULL;
	AUTO(fd) int owned = fd;
	if (fd < 0)
		return error_system(errno, "cannot open it");
	if (!wanted->key.id.size && !wanted->key.stamp && !wanted->has_checksum &&
	    trust == TRUST_IF_UNTOUCHED)
		TRY(check_untouched(wanted, fd));
	TRY(elf_file_open(elf_open_packaged(take_fd(&owned), binary->file_offset), path,
			  wanted->access, &file));
	TRY(check_contents(wanted, file));
	if (binary_is_file(binary) && (is_package_path(binary->path) || !elf_has_code(file)))
		elf_fit_to_mapping(file, binary->file_offset, binary->size);
	*result = TAKE(file);
	return NULL;
}
