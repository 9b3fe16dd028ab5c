/* Only the static build is linked against these. Both would load a library of the target's, which
 * would not fit its C library. */
#include <pwd.h>
#include <stddef.h>

void *refuse_library(const char *file, int flags) __asm__("__wrap_dlopen");
struct passwd *refuse_user(uid_t uid) __asm__("__wrap_getpwuid");

void *refuse_library(const char *file, int flags)
{
	(void)file, (void)flags;
	return NULL;
}

struct passwd *refuse_user(uid_t uid)
{
	(void)uid;
	return NULL;
}
