#include "cli/pager.h"

#include <signal.h>

#include "base/file.h"
#include "base/process.h"

int pager_start(const char *configured)
{
	if (!isatty(STDOUT_FILENO))
		return 0;
	AUTO(str_vec) str_vec folders = { 0 };
	path_folders(&folders);
	AUTO(heap) char *less = find_program(&folders, "less");
	const char *const choices[] = { getenv("TPROF_PAGER"), configured, getenv("PAGER"),
					less ? "less" : "" };
	const char *const *command = choices;
	AUTO(fd) int reading = -1;
	AUTO(fd) int writing = -1;
	int pid = 0;
	while (!*command)
		command++;
	if (!**command || error_discard(make_pipe(&reading, &writing)))
		return 0;
	setenv("LESS", "FRSX", 0);
	if (error_discard(
		    spawn(&(struct spawning){ (const char *const[]){ "sh", "-c", *command, NULL },
					      { reading, -1, -1 },
					      .ignores_interrupt = true },
			  &pid)))
		return 0;
	dup2(writing, STDOUT_FILENO);
	if (isatty(STDERR_FILENO))
		dup2(writing, STDERR_FILENO);
	return pid;
}

void pager_finish(int pid)
{
	if (!pid)
		return;
	/* Ctrl-C is the pager's now. */
	signal(SIGINT, SIG_IGN);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	wait_for_status(pid);
}
