#include "record/output_file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/person.h"

static struct error *open_stream(struct output_file *file, int fd)
{
	file->fd = fd;
	file->container = CONTAINER_PIPE;
	if (fd < 0)
		return error_system(errno, "cannot write to %s", file->path);
	if (isatty(fd))
		return error_hint(
			error_usage("a recording is binary data, and the output is a terminal"),
			"pipe it into `tprof report -i -`, or name a file with -o");
	/* A larger pipe lets the reader fall behind for longer. */
	fcntl(fd, F_SETPIPE_SZ, (int)MIB);
	return NULL;
}

struct error *output_file_open(struct output_file *file, const char *path)
{
	const struct person person = person_current();
	struct stat status;
	*file = (struct output_file){
		.fd = -1, .draft = NO_DRAFT, .container = CONTAINER_FILE, .path = must_strdup(path)
	};
	if (streq(path, "-"))
		return open_stream(file, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
	const bool exists = stat(path, &status) == 0;
	if (!exists && (errno != ENOENT || !*path))
		return error_system(errno, "cannot write to %s", path);
	if (exists && (!S_ISREG(status.st_mode) || after_prefix(path, "/dev/fd/") ||
		       after_prefix(path, "/proc/") || after_prefix(path, "/dev/std")))
		return open_stream(file, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
	const int code = draft_open(&file->draft, path);
	if (code)
		return error_hint(error_system(code, "cannot create %s", path),
				  "choose another place with -o");
	file->fd = take_fd(&file->draft.fd);
	/* Some filesystems have no owners, and then there is nothing to hand over. */
	if (person.behind_sudo && fchown(file->fd, person.uid, person.gid) != 0 && errno != EPERM &&
	    errno != EINVAL)
		return error_system(errno, "cannot give %s to the user who ran sudo", path);
	return NULL;
}

struct error *output_file_publish(struct output_file *file)
{
	struct stat earlier;
	if (!file->draft.path)
		return NULL;
	AUTO(heap) char *old = must_asprintf("%s.old", file->path);
	if (lstat(file->path, &earlier) == 0 && earlier.st_size && rename(file->path, old) != 0)
		return error_system(errno, "cannot keep the earlier %s as %s", file->path, old);
	const int code = draft_publish(&file->draft);
	return code ? error_system(code, "cannot create %s", file->path) : NULL;
}

void output_file_cleanup(struct output_file *file)
{
	draft_cleanup(&file->draft);
	fd_cleanup(&file->fd);
	free(file->path);
}
