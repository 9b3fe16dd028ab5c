/* Helper programs, and where tprof's own files are. */
#pragma once
#include "base/error.h"

struct spawning {
	const char *const *argv;
	int streams[3];	      /* -1 leaves one as it is */
	bool has_own_session; /* otherwise it is ended when this process ends */
	bool ignores_interrupt;
};

/* A program that cannot be run says so on its standard error, and exits with 127. */
MUST_USE struct error *spawn(const struct spawning *spawning, int *pid);
/* As a shell would give it. */
int wait_for_status(int pid);
/* Both ends close on exec. */
MUST_USE struct error *make_pipe(int *reading, int *writing);

/* These return new strings. */
char *own_path(void);
/* It holds plugins and the agents for other machines. */
char *exec_folder(void);
/* Appends the folders in $PATH. */
void path_folders(str_vec *folders);
/* NULL unless one of the folders has that program. */
char *find_program(const str_vec *folders, const char *name);

/* How much memory this process may map, used or not. */
size_t address_space_limit(void);
