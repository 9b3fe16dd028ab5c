#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? must_strndup(path, slash == path ? 1 : (size_t)(slash - path))
		     : must_strdup(".");
}

int make_folders(const char *path, mode_t mode)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	const int failure = errno;
	AUTO(heap) char *parent = path_folder(path);
	if (failure != ENOENT || streq(parent, path))
		return failure;
	const int parent_failure = make_folders(parent, mode);
	if (parent_failure)
		return parent_failure;
	return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : errno;
}

DEFINE_ORDER(by_name, char *)
{
	return strverscmp(*a, *b);
}

void list_folder_at(int parent, const char *path, str_vec *names)
{
	list_folder_starting(parent, path, "", names);
}

void list_folder_starting(int parent, const char *path, const char *prefix, str_vec *names)
{
	const int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (after_prefix(entry->d_name, prefix) && !streq(entry->d_name, ".") &&
		    !streq(entry->d_name, ".."))
			vec_push(names, must_strdup(entry->d_name));
	closedir(folder);
	vec_sort(names, by_name);
}

void list_numbered(const char *path, int_vec *numbers)
{
	AUTO(str_vec) str_vec names = { 0 };
	list_folder_at(AT_FDCWD, path, &names);
	vec_each(name, &names) {
		char *end;
		const long number = strtol(*name, &end, 10);
		if (!*end)
			vec_push(numbers, (int)number);
	}
}
