#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>

int open_regular(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int open_memory_file(const void *bytes, size_t size)
{
	AUTO(fd) int fd = memfd_create("tprof", MFD_CLOEXEC);
	if (fd < 0 || write_all(fd, bytes, size) != 0 || lseek(fd, 0, SEEK_SET) != 0)
		return -1;
	return take_fd(&fd);
}

int read_all(int fd, size_t limit, byte_buf *contents)
{
	for (const size_t start = contents->len; contents->len - start <= limit;) {
		vec_reserve(contents, 4 * KIB);
		const ssize_t got = TEMP_FAILURE_RETRY(
			read(fd, contents->at + contents->len, contents->cap - contents->len));
		if (got < 0)
			return errno;
		contents->len += (size_t)got;
		if (got == 0) {
			buf_cstr(contents);
			return 0;
		}
	}
	return EFBIG;
}

int read_file_at(int folder, const char *path, size_t limit, byte_buf *contents)
{
	AUTO(fd) int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? errno : read_all(fd, limit, contents);
}

static PRINTF(1, 0) char *read_text_from(const char *path_format, va_list args)
{
	char path[PATH_MAX];
	byte_buf contents = { 0 };
	vsnprintf(path, sizeof(path), path_format, args);
	const int failure = read_file_at(AT_FDCWD, path, 256 * MIB, &contents);
	if (failure) {
		vec_free(&contents);
		errno = failure;
		return NULL;
	}
	if (contents.len && *vec_last(&contents) == '\n')
		contents.len--;
	return buf_cstr(&contents);
}

char *read_text(const char *path_format, ...)
{
	va_list args;
	va_start(args, path_format);
	char *text = read_text_from(path_format, args);
	va_end(args);
	return text;
}

int64_t read_number(int64_t absent, const char *path_format, ...)
{
	va_list args;
	va_start(args, path_format);
	AUTO(heap) char *text = read_text_from(path_format, args);
	va_end(args);
	if (!text)
		return absent;
	char *end;
	const int64_t value = strtoll(text, &end, 10);
	return end == text ? absent : value;
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t wrote =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
		if (wrote < 0)
			return errno;
		done += (size_t)wrote;
	}
	return 0;
}

void poll_for(struct pollfd *fds, size_t count, uint64_t patience_ns)
{
	ppoll(fds, count,
	      &(struct timespec){ (time_t)(patience_ns / NS_PER_SEC),
				  (long)(patience_ns % NS_PER_SEC) },
	      NULL);
}

void poll_until(struct pollfd *fds, size_t count, uint64_t deadline_ns)
{
	const uint64_t now = monotonic_ns();
	poll_for(fds, count, deadline_ns > now ? deadline_ns - now : 0);
}

size_t file_limit(void)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

void sink_flush(struct sink *sink)
{
	if (!sink->failure)
		sink->failure = write_all(sink->fd, sink->buf.at, sink->buf.len);
	sink->buf.len = 0;
}

struct error *mapped_file_open(int fd, struct mapped_file *file)
{
	struct stat status;
	*file = (struct mapped_file){ 0 };
	if (fstat(fd, &status) != 0)
		return error_system(errno, "cannot examine it");
	if (status.st_size == 0)
		return NULL;
	uint8_t *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_system(errno, "cannot map it into memory");
	*file = (struct mapped_file){ data, (size_t)status.st_size };
	return NULL;
}

void mapped_file_trim(const struct mapped_file *file)
{
	if (file->size >= MIB)
		madvise(file->data, file->size, MADV_DONTNEED);
}

void mapped_file_cleanup(struct mapped_file *file)
{
	if (file->data)
		munmap(file->data, file->size);
	*file = (struct mapped_file){ 0 };
}
