#include "buildid/host.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <time.h>

#include "base/file.h"

static struct build_id build_id_in(const char *path)
{
	AUTO(vec) byte_buf notes = { 0 };
	if (read_file_at(AT_FDCWD, path, MIB, &notes) != 0)
		return (struct build_id){ 0 };
	return build_id_from_notes(cursor_over(notes.at, notes.len, false), 4);
}

struct build_id host_kernel_build_id(void)
{
	return build_id_in("/sys/kernel/notes");
}

struct build_id host_module_build_id(const char *name)
{
	AUTO(heap) char *path = must_asprintf("/sys/module/%s/notes/.note.gnu.build-id", name);
	return build_id_in(path);
}

uint64_t host_kernel_start(const char **symbol)
{
	/* The whole list takes 40 ms to read. This symbol comes first, or after the per-CPU
	 * variables. */
	enum { MOST_LINES = 4096 };
	FILE *list = fopen("/proc/kallsyms", "re");
	char line[1024];
	uint64_t start = 0;
	*symbol = "_text";
	if (!list)
		return 0;
	for (int count = 0; count < MOST_LINES && fgets(line, sizeof(line), list); count++) {
		const bool is_fallback = ends_with(line, " _stext\n");
		if (!is_fallback && !ends_with(line, " _text\n"))
			continue;
		start = strtoull(line, NULL, 16);
		*symbol = is_fallback ? "_stext" : "_text";
		if (!is_fallback)
			break;
	}
	fclose(list);
	return start;
}

uint64_t host_boot_ns(void)
{
	struct timespec uptime;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return realtime_ns() - timespec_ns(uptime);
}

int host_open_vdso(void)
{
	const ElfW(Ehdr) *image = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
	/* Its section headers come last. */
	return image ? open_memory_file(image, image->e_shoff +
						       (size_t)image->e_shnum * image->e_shentsize)
		     : -1;
}
