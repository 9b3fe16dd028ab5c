#include "record/jit_watch.h"

#include <fcntl.h>

#include "base/file.h"
#include "buildid/host.h"
#include "health/counters.h"
#include "health/procfs.h"
#include "symbol/jit_sources.h"

static struct jit_process meet(int32_t pid)
{
	AUTO(heap) char *status = read_text("/proc/%d/status", pid);
	AUTO(heap) char *folder = must_asprintf("/proc/%d/root/tmp", pid);
	struct jit_process process = { pid,
				       pid,
				       geteuid(),
				       realtime_ns() - NS_PER_SEC,
				       open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC),
				       -1,
				       false };
	struct task_stat stat;
	if (process.temporary_folder < 0)
		process.temporary_folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (!status || !read_task_stat(pid, 0, &stat))
		return process;
	process.owner = (uid_t)number_after(status, "Uid");
	process.started_ns = host_boot_ns() + (uint64_t)stat.started;
	/* Its pid in each namespace, innermost last. */
	char *at = strstr(status, "\nNSpid:");
	at = at ? at + strlen("\nNSpid:") : NULL;
	while (at && *at == '\t')
		process.inner_pid = (int32_t)strtol(at, &at, 10);
	return process;
}

void jit_watch_see(struct jit_watch *watch, const struct mmap_record *mmap)
{
	const uint32_t index =
		idmap_intern(&watch->by_pid, (uint32_t)mmap->pid, 0, watch->processes.len);
	if (index == watch->processes.len)
		vec_push(&watch->processes, meet(mmap->pid));
	struct jit_process *process = &watch->processes.at[index];
	if (process->dump >= 0 || !is_jitdump_path(mmap->path))
		return;
	AUTO(heap) char *inside = must_asprintf("/proc/%d/root%s", mmap->pid, mmap->path);
	process->dump = open_regular(inside);
	if (process->dump < 0)
		process->dump = open_regular(mmap->path);
}

void jit_watch_hit(struct jit_watch *watch, int32_t pid)
{
	const uint32_t index = idmap_get(&watch->by_pid, (uint32_t)pid, 0);
	if (index != NO_ID)
		watch->processes.at[index].was_hit = true;
}

void jit_process_read(const struct jit_process *process, struct jit_table *table)
{
	const uint64_t clock_slack = 50 * NS_PER_MS;
	AUTO(heap) char *name = must_asprintf("perf-%d.map", process->inner_pid);
	AUTO(fd)
	int map = openat(process->temporary_folder, name,
			 O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	jit_table_add_file(table, process->dump, process->owner, true, true);
	/* An older map was left by an earlier process with the same pid. */
	if (map >= 0 && fstat(map, &status) == 0 &&
	    timespec_ns(status.st_mtim) + clock_slack >= process->started_ns)
		jit_table_add_file(table, map, process->owner, false, false);
	jit_table_seal(table);
}

void jit_watch_cleanup(struct jit_watch *watch)
{
	vec_each(process, &watch->processes) {
		fd_cleanup(&process->temporary_folder);
		fd_cleanup(&process->dump);
	}
	vec_free(&watch->processes);
	idmap_cleanup(&watch->by_pid);
}
