#include "machine/binary.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

enum inode_match inode_match(int fd, const struct stat *status, const struct file_identity *mapped)
{
	long generation = 0;
	if (!mapped->inode || status->st_ino != mapped->inode)
		return OTHER_INODE;
	if (!mapped->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) != 0)
		return SAME_NUMBER;
	return (uint32_t)generation == mapped->generation ? SAME_GENERATION : OTHER_INODE;
}

enum binary_kind binary_kind_of(const struct mmap_record *mmap)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						 "[heap]", "[stack",	"[anon" };
	const char *path = mmap->path;
	if (mmap->in_kernel) {
		const bool is_module = path[0] == '[' ? !after_prefix(path, "[kernel")
						      : strstr(path_base(path), ".ko") != NULL;
		return is_module ? BINARY_MODULE : BINARY_KERNEL;
	}
	if (streq(path, VDSO_NAME))
		return BINARY_VDSO;
	array_each(prefix, anonymous)
		if (after_prefix(path, *prefix))
			return BINARY_ANONYMOUS;
	return *path ? BINARY_FILE : BINARY_ANONYMOUS;
}

char *path_without_deleted_mark(const char *path)
{
	static const char mark[] = " (deleted)";
	return must_strndup(path, strlen(path) - (ends_with(path, mark) ? strlen(mark) : 0));
}

char *binary_name_of(enum binary_kind kind, const char *path)
{
	const char *base = path_base(path), *suffix = strstr(base, ".ko");
	switch (kind) {
	case BINARY_KERNEL:
		return must_strdup(KERNEL_NAME);
	case BINARY_ANONYMOUS:
		return must_strdup("[jit]");
	case BINARY_KERNEL_STUB:
		return must_strdup(after_prefix(path, "bpf_") ? "[bpf]" : KERNEL_NAME);
	case BINARY_MODULE: {
		char *name = suffix ? must_asprintf("[%.*s]", (int)(suffix - base), base)
				    : must_strdup(base);
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		return name;
	}
	default:
		return must_strdup(base);
	}
}

const struct build_id *binary_build_id(const struct binary *binary,
				       const struct recording *recording)
{
	if (binary->identity.build_id.size)
		return &binary->identity.build_id;
	/* A stamp says more than the table, which knows only one file for each path. */
	if (binary->identity.stamp)
		return NULL;
	if (binary->kind == BINARY_KERNEL) {
		vec_each(listed, &recording->build_ids)
			if (listed->in_kernel && listed->id.size &&
			    binary_kind_of(&(struct mmap_record){
				    .in_kernel = true, .path = listed->path }) == BINARY_KERNEL)
				return &listed->id;
		return NULL;
	}
	if (binary->kind == BINARY_VDSO && is_compat_address(binary->start) &&
	    (!recording->arch || strstr(recording->arch, "64")))
		return recording_build_id(recording, "[vdso32]");
	AUTO(heap) char *deleted = must_asprintf("%s (deleted)", binary->path);
	const struct build_id *id = recording_build_id(recording, binary->path);
	return id ? id : recording_build_id(recording, deleted);
}
