#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"

static __attribute__((noreturn)) void become(const struct spawning *spawning)
{
	AUTO(str_vec) str_vec argv = { 0 };
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGINT, spawning->ignores_interrupt ? SIG_IGN : SIG_DFL);
	if (spawning->has_own_session)
		setsid();
	else
		prctl(PR_SET_PDEATHSIG, SIGTERM);
	for (int fd = 0; fd < 3; fd++)
		if (spawning->streams[fd] >= 0)
			dup2(spawning->streams[fd], fd);
	vec_push(&argv, must_strdup(spawning->argv[0]));
	for (const char *const *word = spawning->argv + 1; *word; word++)
		vec_push(&argv, must_strdup(*word));
	vec_push(&argv, NULL);
	execvp(spawning->argv[0], argv.at);
	dprintf(STDERR_FILENO, "error: cannot run %s: %s\n", spawning->argv[0], strerror(errno));
	_exit(127);
}

struct error *spawn(const struct spawning *spawning, int *pid)
{
	*pid = fork();
	if (*pid == 0)
		become(spawning);
	if (*pid > 0)
		return NULL;
	*pid = 0;
	return error_system(errno, "cannot start %s", spawning->argv[0]);
}

int wait_for_status(int pid)
{
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct error *make_pipe(int *reading, int *writing)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_system(errno, "cannot make a pipe");
	*reading = ends[0];
	*writing = ends[1];
	return NULL;
}

char *own_path(void)
{
	char *path = realpath("/proc/self/exe", NULL);
	return path ? path : must_strdup("tprof");
}

char *exec_folder(void)
{
	const char *chosen = getenv("TPROF_EXEC_PATH");
	AUTO(heap) char *program = own_path();
	AUTO(heap) char *folder = path_folder(program);
	AUTO(heap) char *in_checkout = must_asprintf("%s/build/libexec", folder);
	return chosen				? must_strdup(chosen)
	       : access(in_checkout, F_OK) == 0 ? TAKE(in_checkout)
						: must_asprintf("%s/../libexec/tprof", folder);
}

void path_folders(str_vec *folders)
{
	const char *path = getenv("PATH");
	str_vec_split(folders, path ? path : "/usr/bin:/bin", ":");
}

char *find_program(const str_vec *folders, const char *name)
{
	vec_each(folder, folders) {
		AUTO(heap) char *path = must_asprintf("%s/%s", *folder, name);
		struct stat status;
		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
			return TAKE(path);
	}
	return NULL;
}

size_t address_space_limit(void)
{
	struct rlimit all, data;
	return getrlimit(RLIMIT_AS, &all) == 0 && getrlimit(RLIMIT_DATA, &data) == 0
		       ? MIN(all.rlim_cur, data.rlim_cur)
		       : SIZE_MAX;
}
