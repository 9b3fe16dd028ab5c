/* libFuzzer's entry point, and a way to hand its bytes to code that takes a path. */
#pragma once

#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzz_file {
	int fd;
	char path[32];
};

static inline struct fuzz_file fuzz_file_of(const uint8_t *data, size_t size)
{
	struct fuzz_file file = { .fd = open_memory_file(data, size) };
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

static inline void fuzz_file_cleanup(struct fuzz_file *file)
{
	fd_cleanup(&file->fd);
}
