#include "cmd/output.h"

#include <errno.h>
#include <fcntl.h>

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

struct error *refuse_to_overwrite(const char *path, const char *input)
{
	if (input && is_same_file(path, input))
		return error_hint(error_usage("writing to %s would destroy the recording", path),
				  "name another file with -o");
	return NULL;
}

struct error *output_open(struct output *output, const char *path, const char *input)
{
	*output = (struct output){ .sink.fd = STDOUT_FILENO };
	if (!path || streq(path, "-"))
		return NULL;
	TRY(refuse_to_overwrite(path, input));
	output->path = path;
	output->sink.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
	return output->sink.fd < 0 ? error_system(errno, "cannot create %s", path) : NULL;
}

struct error *output_open_beside_command(struct output *output, const char *path)
{
	*output = (struct output){ .sink.fd = path ? STDOUT_FILENO : STDERR_FILENO };
	if (!path || streq(path, "-"))
		return NULL;
	output->path = path;
	output->sink.fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
	return output->sink.fd < 0 ? error_system(errno, "cannot create %s", path) : NULL;
}

void output_discard_old(struct output *output)
{
	/* A pipe or a device has nothing to discard. */
	if (output->path && ftruncate(output->sink.fd, 0) != 0 && errno != EINVAL)
		output->sink.failure = errno;
}

struct error *output_finish(struct output *output)
{
	sink_flush(&output->sink);
	if (!output->sink.failure || output->sink.failure == EPIPE)
		return NULL;
	return error_system(output->sink.failure, "cannot write to %s",
			    output->path ? output->path : "standard output");
}

void output_cleanup(struct output *output)
{
	if (output->path)
		fd_cleanup(&output->sink.fd);
	vec_free(&output->sink.buf);
}

struct error *output_text(const byte_buf *text)
{
	AUTO(output) struct output output = NO_OUTPUT;
	TRY(output_open(&output, NULL, NULL));
	buf_add(&output.sink.buf, text->at, text->len);
	return output_finish(&output);
}
