#include "events/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mount.h>
#include <tracefs.h>

#include "base/file.h"
#include "base/intern.h"
#include "perfdata/tracing_data.h"

static int mount_privately(void)
{
	AUTO(fd) int context = fsopen("tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

struct error *tracefs_open(int *folder)
{
	const char *path = NULL;
	const bool is_mounted = tracefs_tracing_dir_is_mounted(false, &path) == 1;
	AUTO(fd)
	int fd = is_mounted ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : mount_privately();
	if (fd >= 0 && faccessat(fd, "events/header_page", R_OK, AT_EACCESS) == 0) {
		*folder = take_fd(&fd);
		return NULL;
	}
	struct error *error =
		is_mounted ? error_system(errno, "cannot read the tracepoints in %s", path)
			   : error_new("tracefs is not mounted, and this user cannot mount it");
	return error_hint(error, "tracepoints need root: run it with sudo");
}

void tracefs_match(int folder, const char *system_pattern, const char *event_pattern,
		   str_vec *names)
{
	AUTO(str_vec) str_vec systems = { 0 };
	if (strpbrk(system_pattern, "*?["))
		list_folder_at(folder, "events", &systems);
	else
		vec_push(&systems, must_strdup(system_pattern));
	vec_each(system, &systems) {
		AUTO(heap) char *path = must_asprintf("events/%s", *system);
		AUTO(str_vec) str_vec events = { 0 };
		if (fnmatch(system_pattern, *system, 0) == 0)
			list_folder_at(folder, path, &events);
		vec_each(event, &events)
			if (!streq(*event, "enable") && !streq(*event, "filter") &&
			    fnmatch(event_pattern, *event, 0) == 0)
				vec_push(names, must_asprintf("%s:%s", *system, *event));
	}
}

static struct error *read_event_file(int folder, const char *name, const char *file, byte_buf *text)
{
	const int system_length = (int)strcspn(name, ":");
	AUTO(heap)
	char *path = must_asprintf("events/%.*s/%s/%s", system_length, name,
				   name + system_length + 1, file);
	const int failure = read_file_at(folder, path, MIB, text);
	return failure ? error_system(failure, "cannot read the %s of tracepoint %s", file, name)
		       : NULL;
}

struct error *tracefs_event_id(int folder, const char *name, uint64_t *id)
{
	AUTO(vec) byte_buf text = { 0 };
	TRY(read_event_file(folder, name, "id", &text));
	*id = strtoull(buf_cstr(&text), NULL, 10);
	return NULL;
}

/* Empties `text`. */
static struct cursor keep(struct arena *arena, byte_buf *text)
{
	const struct cursor kept =
		cursor_over(arena_copy(arena, text->at, text->len), text->len, false);
	text->len = 0;
	return kept;
}

static struct cursor keep_file(struct arena *arena, int folder, const char *path)
{
	AUTO(vec) byte_buf text = { 0 };
	return read_file_at(folder, path, 16 * MIB, &text) == 0 ? keep(arena, &text)
								: cursor_over(NULL, 0, false);
}

struct error *tracefs_describe(const str_vec *names, byte_buf *tracing_data)
{
	AUTO(fd) int folder = -1;
	AUTO(arena) struct arena arena = { 0 };
	AUTO(tracing_data) struct tracing_data data = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	TRY(tracefs_open(&folder));
	data.header_page = keep_file(&arena, folder, "events/header_page");
	data.header_event = keep_file(&arena, folder, "events/header_event");
	data.printk_formats = keep_file(&arena, folder, "printk_formats");
	vec_each(name, names) {
		TRY(read_event_file(folder, *name, "format", &text));
		vec_push(&data.formats,
			 { arena_copy(&arena, *name, strcspn(*name, ":")), keep(&arena, &text) });
	}
	tracing_data_encode(&data, tracing_data);
	return NULL;
}
