#include "health/procfs.h"

#include <fcntl.h>

#include "base/file.h"

bool read_task_file(int pid, int tid, const char *file, char *text, size_t size)
{
	char path[64];
	if (tid)
		snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, file);
	else
		snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t got = fd < 0 ? -1 : read(fd, text, size - 1);
	text[MAX(got, 0)] = '\0';
	return got >= 0;
}

bool read_task_stat(int pid, int tid, struct task_stat *stat)
{
	/* Numbered as in proc(5). */
	enum {
		PARENT = 4,
		USER = 14,
		SYSTEM,
		CHILDREN_USER,
		CHILDREN_SYSTEM,
		THREADS = 20,
		STARTED = 22,
		CPU = 39,
	};
	const int64_t tick = (int64_t)NS_PER_SEC / sysconf(_SC_CLK_TCK);
	char text[1024];
	int64_t fields[CPU + 1];
	read_task_file(pid, tid, "stat", text, sizeof(text));
	char *name = strchr(text, '('), *at = strrchr(text, ')');
	if (!name || !at || at < name || !at[1] || !at[2])
		return false;
	snprintf(stat->comm, sizeof(stat->comm), "%.*s", (int)(at - name - 1), name + 1);
	stat->state = at[2];
	at += 3;
	for (size_t i = PARENT; i <= CPU; i++)
		fields[i] = (int64_t)strtoull(at, &at, 10);
	stat->parent = (int)fields[PARENT];
	stat->threads = (int)fields[THREADS];
	stat->cpu = (int)fields[CPU];
	stat->started = fields[STARTED] * tick;
	stat->user = fields[USER] * tick;
	stat->system = fields[SYSTEM] * tick;
	stat->children_user = fields[CHILDREN_USER] * tick;
	stat->children_system = fields[CHILDREN_SYSTEM] * tick;
	return true;
}

bool read_schedstat(int pid, int tid, int64_t *ran, int64_t *waited)
{
	char text[96], *at = text;
	read_task_file(pid, tid, "schedstat", text, sizeof(text));
	*ran = strtoll(at, &at, 10);
	*waited = strtoll(at, &at, 10);
	return strtoll(at, NULL, 10) > 0;
}

bool is_named_member(const str_vec *members, int pid, const char *comm)
{
	vec_each(member, members) {
		char *end;
		const long number = strtol(*member, &end, 10);
		/* The kernel keeps 15 characters of a name. */
		if (*end ? strncmp(*member, comm, 15) == 0 : number == pid)
			return true;
	}
	return false;
}

bool in_pid_namespace(void)
{
	const ino_t first_namespace = 0xeffffffc;
	struct stat status;
	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != first_namespace;
}
