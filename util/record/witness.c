#include "record/witness.h"

#include <fcntl.h>

#include "buildid/host.h"

void witness_init(struct witness *witness, const struct recording *recording)
{
	*witness = (struct witness){ .spare_descriptors = file_limit() / 4,
				     .wall_minus_sample_ns = recording->clock_wall_ns -
							     recording->clock_sample_ns };
}

void witness_cleanup(struct witness *witness)
{
	vec_each(seen, &witness->all) {
		elf_file_cleanup(&(*seen)->file);
		free(*seen);
	}
	vec_free(&witness->all);
	vec_free(&witness->latest);
	pool_cleanup(&witness->keys);
	arena_cleanup(&witness->paths);
}

/* A 32-bit process has a vDSO of its own, which only it can show us. */
static int open_vdso(const struct mmap_record *mmap)
{
	if (is_compat_address(mmap->start) == (sizeof(long) == 4))
		return host_open_vdso();
	AUTO(heap) char *path = must_asprintf("/proc/%d/mem", mmap->pid);
	AUTO(fd) int memory = open(path, O_RDONLY | O_CLOEXEC);
	const size_t size = MIN(mmap->size, MIB);
	AUTO(heap) char *image = must_malloc(size);
	return memory >= 0 && pread(memory, image, size, (off_t)mmap->start) == (ssize_t)size
		       ? open_memory_file(image, size)
		       : -1;
}

static bool is_mapped_inode(int fd, const struct stat *status, const struct file_identity *identity,
			    uint64_t mapped_at_ns)
{
	if (inode_match(fd, status, identity) == OTHER_INODE)
		return false;
	/* A time that is still to come only shows a clock that is off. */
	const uint64_t written = timespec_ns(status->st_mtim);
	return written <= mapped_at_ns || written > realtime_ns();
}

/* Takes over `fd`. */
static bool accept_file(struct witnessed *seen, int fd)
{
	const struct mmap_record *mmap = &seen->mapping;
	const struct file_identity *mapped = &mmap->identity;
	AUTO(fd) int owned = fd;
	AUTO(elf_file) struct elf_file *file = NULL;
	if (fd < 0 || fstat(fd, &seen->status) != 0)
		return false;
	if (!mapped->build_id.size && mmap->path[0] == '/' &&
	    !is_mapped_inode(fd, &seen->status, mapped, seen->mapped_at_ns))
		return false;
	if (error_discard(elf_file_open(elf_open_packaged(take_fd(&owned), mmap->file_offset),
					mmap->path, ELF_COPIED, &file)) ||
	    (mapped->build_id.size && !build_id_equal(&file->build_id, &mapped->build_id)))
		return false;
	if (is_package_path(mmap->path) && fstat(file->fd, &seen->status) == 0)
		elf_fit_to_mapping(file, mmap->file_offset, mmap->size);
	seen->identity.build_id = file->build_id;
	seen->identity.stamp = elf_stamp(file);
	seen->file = TAKE(file);
	return true;
}

static void open_mapped_file(struct witnessed *seen)
{
	const struct mmap_record *mmap = &seen->mapping;
	AUTO(str_vec) str_vec places = { 0 };
	if (binary_kind_of(mmap) == BINARY_VDSO) {
		accept_file(seen, open_vdso(mmap));
		return;
	}
	vec_push(&places, path_without_deleted_mark(mmap->path));
	/* These reach into a container, and to a file that has been deleted. */
	vec_push(&places, must_asprintf("/proc/%d/root%s", mmap->pid, places.at[0]));
	vec_push(&places, must_asprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mmap->pid,
					mmap->start, mmap->start + mmap->size));
	vec_push(&places, must_asprintf("/proc/%d/exe", mmap->pid));
	vec_each(place, &places)
		if (mmap->path[0] == '/' && accept_file(seen, open_regular(*place)))
			return;
}

static bool is_intact(const struct witnessed *seen, int fd)
{
	struct stat now;
	return fstat(fd, &now) == 0 && same_contents(&seen->status, &now);
}

struct witnessed *witness_see(struct witness *witness, const struct mmap_record *mmap,
			      uint64_t time)
{
	const struct file_identity *mapped = &mmap->identity;
	AUTO(vec) byte_buf key = { 0 };
	buf_printf(&key, "%s %" PRIu64 " %u %u %u %d %s", build_id_text(&mapped->build_id).text,
		   mapped->inode, mapped->major, mapped->minor, mapped->generation,
		   is_compat_address(mmap->start), mmap->path);
	buf_u64(&key, is_package_path(mmap->path) ? mmap->file_offset : 0);
	const uint32_t id = pool_add(&witness->keys, key.at, key.len);
	vec_cover(&witness->latest, id);
	struct witnessed *seen = witness->latest.at[id];
	/* Without a build-id, the same inode may since have been given other contents. */
	if (seen && seen->fd >= 0 && (mapped->build_id.size || is_intact(seen, seen->fd)))
		return seen;
	if (seen && seen->fd < 0 &&
	    (seen->mapping.pid == mmap->pid || (seen->is_set_aside && mapped->build_id.size)))
		return seen;

	seen = witness->latest.at[id] = NEW(struct witnessed);
	vec_push(&witness->all, seen);
	seen->mapping = *mmap;
	seen->mapping.path = arena_copy(&witness->paths, mmap->path, strlen(mmap->path));
	seen->mapped_at_ns = time ? time + witness->wall_minus_sample_ns : UINT64_MAX;
	seen->identity = *mapped;
	seen->identity.stamp =
		mapped->build_id.size ? stamp_of_build_id(&mapped->build_id) : STAMP_OF_LOST_FILE;
	open_mapped_file(seen);
	seen->is_set_aside = seen->file && !witness->spare_descriptors;
	if (seen->is_set_aside)
		elf_file_cleanup(&seen->file);
	witness->spare_descriptors -= seen->file != NULL;
	seen->fd = seen->file ? seen->file->fd : -1;
	return seen;
}

struct elf_file *witnessed_take_file(struct witnessed *seen)
{
	if (!seen->is_set_aside)
		return seen->file && is_intact(seen, seen->fd) ? TAKE(seen->file) : NULL;
	struct witnessed again = *seen;
	open_mapped_file(&again);
	if (again.identity.stamp != seen->identity.stamp)
		elf_file_cleanup(&again.file);
	return again.file;
}
