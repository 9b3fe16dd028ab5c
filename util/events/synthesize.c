#include "events/synthesize.h"

#include <sys/mman.h>

#include "base/file.h"
#include "buildid/host.h"
#include "events/target.h"

/* Cuts the next word off a line. */
static char *next_word(char **line)
{
	*line += strspn(*line, " ");
	char *word = *line;
	*line += strcspn(*line, " ");
	if (**line)
		*(*line)++ = '\0';
	return word;
}

static void synthesize_modules(const struct synthesis *job)
{
	AUTO(heap) char *list = read_text("/proc/modules");
	for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
		const char *name = next_word(&line), *size = next_word(&line),
			   *address = strstr(line, " 0x");
		AUTO(heap) char *label = must_asprintf("[%s]", name);
		const struct mmap_record module = {
			.pid = -1,
			.start = address ? strtoull(address, NULL, 16) : 0,
			.size = strtoull(size, NULL, 10),
			.in_kernel = true,
			.path = label,
			.identity.build_id = job->attr->build_id ? host_module_build_id(name)
								 : (struct build_id){ 0 }
		};
		if (module.start)
			mmap_encode(job->out, job->attr, &job->origin, &module);
	}
}

void synthesize_kernel(const struct synthesis *job)
{
	/* Finding where the code ends would mean reading all of kallsyms. No kernel is larger than
	 * this. */
	const uint64_t room = 256 * MIB;
	const char *symbol;
	const uint64_t start = host_kernel_start(&symbol);
	AUTO(heap) char *path = must_asprintf("[kernel.kallsyms]%s", symbol);
	const struct mmap_record kernel = { .pid = -1,
					    .start = start,
					    .size = start ? MIN(room, UINT64_MAX - start) : 0,
					    .file_offset = start,
					    .in_kernel = true,
					    .path = path,
					    .identity.build_id = host_kernel_build_id() };
	mmap_encode(job->out, job->attr, &job->origin, &kernel);
	if (start)
		synthesize_modules(job);
}

/* A line reads "start-end rwxp offset major:minor inode path". */
static void synthesize_mappings(const struct synthesis *job, int pid, char *maps)
{
	for (char *rest = maps, *line, *end; (line = strsep(&rest, "\n"));) {
		struct mmap_record mmap = { .pid = pid,
					    .tid = pid,
					    .start = strtoull(next_word(&line), &end, 16) };
		const char *permissions = next_word(&line);
		if (*end != '-' || strlen(permissions) != 4 ||
		    (permissions[2] != 'x' && !job->attr->mmap_data))
			continue;
		mmap.size = strtoull(end + 1, NULL, 16) - mmap.start;
		mmap.is_data = permissions[2] != 'x';
		mmap.protection = (mmap.is_data ? 0 : PROT_EXEC) |
				  (permissions[0] == 'r' ? PROT_READ : 0) |
				  (permissions[1] == 'w' ? PROT_WRITE : 0);
		mmap.flags = permissions[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
		mmap.file_offset = strtoull(next_word(&line), NULL, 16);
		mmap.identity.major = (uint32_t)strtoul(next_word(&line), &end, 16);
		mmap.identity.minor = (uint32_t)strtoul(end + (*end == ':'), NULL, 16);
		mmap.identity.inode = strtoull(next_word(&line), NULL, 10);
		line += strspn(line, " ");
		mmap.path = *line ? line : "//anon";
		mmap_encode(job->out, job->attr, &job->origin, &mmap);
	}
}

void synthesize_process(const struct synthesis *job, int pid)
{
	AUTO(vec) int_vec tids = { 0 };
	bool needs_mappings = job->attr->mmap;
	threads_of_process(pid, &tids);
	vec_each(tid, &tids) {
		AUTO(heap) char *name = read_text("/proc/%d/task/%d/comm", pid, *tid);
		if (name)
			comm_encode(job->out, job->attr, &job->origin,
				    &(struct comm_record){ pid, *tid, false, name });
		/* A first thread that has exited shows none. */
		AUTO(heap)
		char *maps = needs_mappings ? read_text("/proc/%d/task/%d/maps", pid, *tid) : NULL;
		if (maps && *maps) {
			synthesize_mappings(job, pid, maps);
			needs_mappings = false;
		}
	}
}

void synthesize_all_processes(const struct synthesis *job)
{
	AUTO(vec) int_vec pids = { 0 };
	list_numbered("/proc", &pids);
	vec_each(pid, &pids)
		synthesize_process(job, *pid);
}
