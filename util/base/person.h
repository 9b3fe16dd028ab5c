/* The person that tprof works for. Under sudo that is whoever typed the command. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct person {
	uid_t uid;
	gid_t gid;
	bool behind_sudo;
};

struct person person_current(void);
/* Their home folder as a new string, or NULL. */
char *person_home(const struct person *person);
/* From now on, this thread reaches and creates files with the person's rights, not root's. */
void person_adopt_for_files(const struct person *person);
/* Undoes person_adopt_for_files(). */
void person_leave(const struct person *person);
