/* Something that holds code, as a recording identifies it. */
#pragma once

#include "base/file.h"
#include "perfdata/record.h"

enum binary_kind {
	BINARY_UNKNOWN,
	/* A place in these is an offset in the file. */
	BINARY_FILE,
	BINARY_VDSO,
	/* A place in these is the address at run time. */
	BINARY_ANONYMOUS,
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_KERNEL_STUB, /* a BPF program or a trampoline; its path is its name */
};

struct binary {
	uint32_t id;
	enum binary_kind kind;
	const char *path, *name;
	struct file_identity identity;
	int32_t pid; /* the first process that mapped it */
	/* That first mapping. The kernel's offset is the address of `reference_symbol`, or 0. */
	uint64_t start, size, file_offset;
	const char *reference_symbol;
};

/*
 * A runtime reuses addresses. Each time that it does starts a new epoch, and a place in generated
 * code is its address with the epoch in the bits above.
 */
enum { JIT_EPOCH_SHIFT = 48, LAST_JIT_EPOCH = 0xffff };

enum { UNKNOWN_BINARY = 0 };
#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"

static inline bool binary_in_kernel(const struct binary *binary)
{
	return binary->kind >= BINARY_KERNEL;
}

static inline bool binary_is_file(const struct binary *binary)
{
	return binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
}

/* Whether the vDSO that was mapped here is a 32-bit process's. */
static inline bool is_compat_address(uint64_t address)
{
	return address <= UINT32_MAX;
}

/* Whether an open file is the one that was mapped. Some filesystems do not count generations. */
enum inode_match { OTHER_INODE, SAME_NUMBER, SAME_GENERATION };
enum inode_match inode_match(int fd, const struct stat *status, const struct file_identity *mapped);

enum binary_kind binary_kind_of(const struct mmap_record *mmap);
/* The name that reports show, as a new string. */
char *binary_name_of(enum binary_kind kind, const char *path);
/* The path without the mark that the kernel adds once a file is deleted, as a new string. */
char *path_without_deleted_mark(const char *path);
/* From its mapping, or else from the recording's table. NULL when neither tells. */
const struct build_id *binary_build_id(const struct binary *binary,
				       const struct recording *recording);
