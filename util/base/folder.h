/* Paths and folders. */
#pragma once

#include <sys/stat.h>

#include "base/vec.h"

const char *path_base(const char *path);
/* A new string with all but the last component. */
char *path_folder(const char *path);

/* Returns 0 or an errno. */
MUST_USE int make_folders(const char *path, mode_t mode);
/* The entries of a folder without . and .., sorted; none if it cannot be read. */
void list_folder_at(int parent, const char *path, str_vec *names);
void list_folder_starting(int parent, const char *path, const char *prefix, str_vec *names);
/* The entries of a folder whose names are numbers, such as the processes in /proc. */
void list_numbered(const char *path, int_vec *numbers);
