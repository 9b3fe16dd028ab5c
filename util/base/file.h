/* Files and descriptors. */
#pragma once

#include <poll.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/folder.h"

static inline void fd_cleanup(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline int take_fd(int *fd)
{
	const int taken = *fd;
	*fd = -1;
	return taken;
}

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SEC + (uint64_t)time.tv_nsec;
}

static inline uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SEC + (uint64_t)time.tv_usec * NS_PER_US;
}

/* Whether nothing was written to a file between two looks at it. */
static inline bool same_contents(const struct stat *before, const struct stat *after)
{
	return before->st_size == after->st_size &&
	       timespec_ns(before->st_mtim) == timespec_ns(after->st_mtim);
}

/* The functions that return int give 0 or an errno, unless they open something. */

/* Opens a regular file for reading, or returns -1. Devices and FIFOs are never opened. */
int open_regular(const char *path);
/* A descriptor for an in-memory file with these contents, or -1. */
int open_memory_file(const void *bytes, size_t size);
/* Appends the rest of `fd` and a NUL that is not counted. EFBIG past `limit` bytes. */
MUST_USE int read_all(int fd, size_t limit, byte_buf *contents);
MUST_USE int read_file_at(int folder, const char *path, size_t limit, byte_buf *contents);
/* A small file without its last newline, or NULL with errno set. */
PRINTF(1, 2) char *read_text(const char *path_format, ...);
/* The number at the start of a small file, or `absent`. */
PRINTF(2, 3) int64_t read_number(int64_t absent, const char *path_format, ...);
MUST_USE int write_all(int fd, const void *bytes, size_t size);

/* Waits until one of them is ready, or for that long. */
void poll_for(struct pollfd *fds, size_t count, uint64_t patience_ns);
void poll_until(struct pollfd *fds, size_t count, uint64_t deadline_ns);
/* How many descriptors this process may have open. */
size_t file_limit(void);

struct mapped_file {
	uint8_t *data;
	size_t size;
};

MUST_USE struct error *mapped_file_open(int fd, struct mapped_file *file);
/* Gives a large file's memory back. Its pages are read in again as they are used. */
void mapped_file_trim(const struct mapped_file *file);
void mapped_file_cleanup(struct mapped_file *file);

/* Buffered output. Append to `buf`, and call sink_step() between rows. */
struct sink {
	byte_buf buf;
	int fd;	     /* -1 keeps it all in `buf` */
	int failure; /* the first errno; later output is dropped */
};

void sink_flush(struct sink *sink);

static inline void sink_step(struct sink *sink)
{
	if (sink->buf.len >= 64 * KIB && sink->fd >= 0)
		sink_flush(sink);
}
