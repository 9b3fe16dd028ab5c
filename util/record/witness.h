/*
 * Opens each binary as soon as it is mapped, checks that it is the one the kernel saw, and holds
 * it open. Later changes to the path then cannot affect unwinding, names or the cache. Once
 * descriptors run short, further files are closed, and checked again when they are needed.
 */
#pragma once

#include "base/file.h"
#include "elf/elf_file.h"
#include "machine/binary.h"

struct witnessed {
	struct elf_file *file; /* NULL when it could not be had */
	int fd;		       /* that file's, which stays open even once the file is handed over */
	bool is_set_aside;     /* it was had, and closed again */
	struct mmap_record mapping;
	uint64_t mapped_at_ns;
	struct stat status;
	/* With a build-id if it has one, and always with a stamp. */
	struct file_identity identity;
};

struct witness {
	struct pool keys;
	VEC(struct witnessed *) latest, all;
	struct arena paths;
	size_t spare_descriptors;
	uint64_t wall_minus_sample_ns;
};

void witness_init(struct witness *witness, const struct recording *recording);
void witness_cleanup(struct witness *witness);
/* `time` is 0 for a mapping that was read from /proc. The result lasts as long as the witness. */
struct witnessed *witness_see(struct witness *witness, const struct mmap_record *mmap,
			      uint64_t time);
/* Hands the file over, unless it has been overwritten since. One that was set aside is not to keep
 * its descriptor. */
struct elf_file *witnessed_take_file(struct witnessed *seen);
