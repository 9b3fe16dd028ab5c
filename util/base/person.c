#include "base/person.h"

#include <pwd.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "base/parse.h"

static bool id_from_environment(const char *name, int64_t *id)
{
	const char *text = getenv(name);
	return text && !error_discard(parse_integer(text, 0, UINT32_MAX - 1, id));
}

struct person person_current(void)
{
	int64_t uid = 0, gid = 0;
	if (geteuid() == 0 && id_from_environment("SUDO_UID", &uid) && uid != 0 &&
	    id_from_environment("SUDO_GID", &gid))
		return (struct person){ (uid_t)uid, (gid_t)gid, true };
	return (struct person){ geteuid(), getegid(), false };
}

char *person_home(const struct person *person)
{
	const char *home = getenv("HOME");
	const struct passwd *entry = person->behind_sudo ? getpwuid(0) : NULL;
	/* Unless it is told to keep the environment, sudo points HOME at root's own. */
	if (!home || !*home || (entry && streq(home, entry->pw_dir))) {
		entry = getpwuid(person->uid);
		home = entry ? entry->pw_dir : NULL;
	}
	return home ? must_strdup(home) : NULL;
}

void person_adopt_for_files(const struct person *person)
{
	if (!person->behind_sudo)
		return;
	setfsgid(person->gid);
	setfsuid(person->uid);
}

void person_leave(const struct person *person)
{
	if (!person->behind_sudo)
		return;
	setfsuid(geteuid());
	setfsgid(getegid());
}
