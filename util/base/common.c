#include "base/common.h"

#include <errno.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

void out_of_memory(void)
{
	static const char message[] = "error: out of memory\nhint: free some, or raise the limit "
				      "that `ulimit -v` shows\n";
	TEMP_FAILURE_RETRY(write(STDERR_FILENO, message, sizeof(message) - 1));
	_exit(125);
}

void *must_have(void *allocation)
{
	if (!allocation)
		out_of_memory();
	return allocation;
}

void *must_malloc(size_t size)
{
	return must_have(malloc(size ? size : 1));
}

void *must_calloc(size_t count, size_t size)
{
	return must_have(calloc(count ? count : 1, size));
}

void *must_calloc_dense(size_t size)
{
	void *memory = must_malloc(size);
	/* With calloc(), a page that is read before it is written would fault twice. */
	explicit_bzero(memory, size);
	return memory;
}

char *must_strdup(const char *text)
{
	return must_have(strdup(text));
}

char *must_strndup(const char *text, size_t limit)
{
	return must_have(strndup(text, limit));
}

char *must_asprintf(const char *format, ...)
{
	va_list args;
	char *text;
	va_start(args, format);
	const int length = vasprintf(&text, format, args);
	va_end(args);
	return must_have(length < 0 ? NULL : text);
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SEC + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

uint64_t realtime_ns(void)
{
	return clock_ns(CLOCK_REALTIME);
}
