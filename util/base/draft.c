#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>

int draft_open(struct draft *draft, const char *final_path)
{
	AUTO(heap) char *folder = path_folder(final_path);
	AUTO(heap) char *path = must_asprintf("%s/" DRAFT_PREFIX "XXXXXX", folder);
	const int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return errno;
	*draft = (struct draft){ fd, TAKE(path), must_strdup(final_path) };
	return 0;
}

int draft_publish(struct draft *draft)
{
	if (rename(draft->path, draft->final_path) != 0)
		return errno;
	free(TAKE(draft->path));
	return 0;
}

void draft_cleanup(struct draft *draft)
{
	if (draft->path)
		unlink(draft->path);
	fd_cleanup(&draft->fd);
	free(TAKE(draft->path));
	free(TAKE(draft->final_path));
}
