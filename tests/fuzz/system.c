/* The files of /proc and /sys. An input is a run of them, each a line "==> NAME <==" and its text.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "events/access.h"
#include "events/pmu.h"
#include "events/synthesize.h"
#include "events/target.h"
#include "health/counters.h"
#include "health/procfs.h"
#include "tests/fuzz/fuzz.h"

static const byte_buf *files;

/* The linker sends tprof's calls to these two. */
int open_stand_in_at(int folder, const char *path, int flags,
		     mode_t mode) __asm__("__wrap_openat64");
int open_stand_in(const char *path, int flags, mode_t mode) __asm__("__wrap_open64");

int open_stand_in_at(int folder, const char *path, int flags, mode_t mode)
{
	if (!files)
		return (int)syscall(SYS_openat, folder, path, flags, mode);
	const bool is_tasks = after_prefix(path, "/proc/1/") && streq(path_base(path), "stat");
	AUTO(heap)
	char *title = must_asprintf("==> %s <==\n", is_tasks ? "task-stat" : path_base(path));
	const char *end = files->at + files->len,
		   *start = memmem(files->at, files->len, title, strlen(title));
	if (flags & O_DIRECTORY)
		return (int)syscall(SYS_openat, folder, path, flags, mode);
	if (!start) {
		errno = ENOENT;
		return -1;
	}
	start += strlen(title);
	const char *next = memmem(start, (size_t)(end - start), "==> ", 4);
	return open_memory_file(start, (size_t)((next ? next : end) - start));
}

int open_stand_in(const char *path, int flags, mode_t mode)
{
	return open_stand_in_at(AT_FDCWD, path, flags, mode);
}

/* The kernel's counters are far from overflowing, so longer numbers would test nothing real. */
static void add_with_short_numbers(byte_buf *out, const uint8_t *data, size_t size)
{
	enum { MOST_DIGITS = 8 };
	vec_reserve(out, size);
	for (size_t i = 0, digits = 0; i < size; i++) {
		digits = isdigit(data[i]) ? digits + 1 : 0;
		if (digits <= MOST_DIGITS)
			buf_char(out, (char)data[i]);
	}
}

static void read_as_health(void)
{
	AUTO(machine_counters) struct machine_counters before = { 0 };
	AUTO(machine_counters) struct machine_counters after = { 0 };
	AUTO(cgroups) struct cgroups cgroups;
	struct window_numbers window = { .blocked = 1 };
	read_task_stat(1, 0, &(struct task_stat){ 0 });
	read_schedstat(1, 1, &(int64_t){ 0 }, &(int64_t){ 0 });
	machine_counters_read("", &before);
	machine_counters_read("", &after);
	machine_counters_fill(&before, &after, &(cpu_set_t){ { 1 } }, 0, &window);
	cgroups_init(&cgroups, "");
	cgroups_follow(&cgroups, 1);
	cgroups_fill(&cgroups, &window);
	cgroups_are_frozen(&cgroups);
}

static void read_as_recorder(void)
{
	AUTO(vec) byte_buf records = { 0 };
	AUTO(vec) int_vec cpus = { 0 };
	AUTO(pmus) pmu_vec pmus = { 0 };
	struct perf_event_attr attr = { .mmap = true, .mmap_data = true, .build_id = true };
	struct access access;
	access_read(&access);
	error_free(online_cpus(&cpus));
	pmus_read(PMU_FOLDER, ALL_PMUS, &pmus);
	if (pmus.len)
		error_free(pmu_set_term(&pmus.at[0], "event", 3, &attr));
	process_of_thread(1);
	target_is_alive(&(struct target){ .tids = { (int[]){ 1 }, 1, 1 } });
	synthesize_kernel(&(struct synthesis){ &records, &attr, { 0 } });
	synthesize_process(&(struct synthesis){ &records, &attr, { 0 } }, getpid());
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(vec) byte_buf text = { 0 };
	add_with_short_numbers(&text, data, size);
	files = &text;
	read_as_health();
	read_as_recorder();
	files = NULL;
	return 0;
}
