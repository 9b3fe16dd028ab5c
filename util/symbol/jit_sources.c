#include "symbol/jit_sources.h"

#include <fcntl.h>
#include <time.h>

#include "base/file.h"
#include "buildid/host.h"

void jit_table_add_file(struct jit_table *table, int fd, uid_t owner, bool is_dump, bool has_times)
{
	AUTO(vec) byte_buf contents = { 0 };
	struct stat status;
	/* Anyone can leave a file in /tmp. */
	if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
	    (status.st_uid != owner && status.st_uid != 0) ||
	    read_all(fd, 4096 * MIB, &contents) != 0)
		return;
	if (is_dump)
		jit_table_add_dump(table, cursor_over(contents.at, contents.len, false), has_times);
	else
		jit_table_add_map(table, contents.at, contents.len);
}

/* Pids are used again, so a file that was made after the recording, or before this boot, is another
 * process's. */
static bool may_be_recorded_process(const char *path, const struct recording *recording)
{
	struct statx status;
	if (!recording_is_from_here(recording) ||
	    statx(AT_FDCWD, path, 0, STATX_BTIME | STATX_MTIME, &status) != 0)
		return false;
	const uint64_t born = status.stx_mask & STATX_BTIME ? (uint64_t)status.stx_btime.tv_sec : 0,
		       boot = host_boot_ns() / NS_PER_SEC;
	const uint64_t ended = recording->ended_by_ns / NS_PER_SEC;
	return born <= ended + 1 && (ended < boot || (uint64_t)status.stx_mtime.tv_sec >= boot);
}

static void add_left_file(struct jit_table *table, const struct recording *recording,
			  const struct symbol_options *options, const char *path, bool is_dump)
{
	const struct perf_event_attr *attr =
		recording->events.len ? &recording->events.at[0]->attr : NULL;
	AUTO(heap)
	char *copied = options->symfs ? must_asprintf("%s/%s", options->symfs, path) : NULL;
	AUTO(fd) int fd = copied ? open_regular(copied) : -1;
	struct stat status;
	const bool is_named_by_user = fd >= 0;
	if (fd < 0 && may_be_recorded_process(path, recording))
		fd = open_regular(path);
	if (fd >= 0 && fstat(fd, &status) == 0)
		jit_table_add_file(
			table, fd, is_named_by_user || geteuid() == 0 ? status.st_uid : geteuid(),
			is_dump, attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC);
}

void jit_table_load(struct jit_table *table, const struct recording *recording,
		    const struct machine *machine, const struct symbol_options *options,
		    int32_t pid)
{
	const struct cache_key key = jit_cache_key(recording, pid);
	AUTO(heap)
	char *cached = options->cache && recording->clock_wall_ns
			       ? cache_file_path(options->cache, &key, CACHE_JIT)
			       : NULL;
	AUTO(heap) char *map = must_asprintf("/tmp/perf-%d.map", pid);
	AUTO(vec) byte_buf saved = { 0 };
	if (cached && read_file_at(AT_FDCWD, cached, 4096 * MIB, &saved) == 0) {
		cache_mark_used(cached);
		jit_table_add_saved(table, saved.at, saved.len);
	} else {
		vec_each(binary, &machine->binaries)
			if ((*binary)->pid == pid && is_jitdump_path((*binary)->path))
				add_left_file(table, recording, options, (*binary)->path, true);
		add_left_file(table, recording, options, map, false);
	}
	jit_table_seal(table);
}
