/* Limits and throttling, from cgroups of either version. */
#include "base/file.h"
#include "health/counters.h"

/* In mountinfo, a blank or a backslash is a backslash and three octal digits. */
static char *unescape(char *path)
{
	char *to = path;
	for (const char *at = path; *at; at++) {
		const bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
		*to++ = (char)(is_escape ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0')
					 : *at);
		at += is_escape ? 3 : 0;
	}
	*to = '\0';
	return path;
}

void cgroups_init(struct cgroups *cgroups, const char *root)
{
	AUTO(heap) char *text = read_text("%s/proc/self/mountinfo", root);
	*cgroups = (struct cgroups){ .root = root };
	/* "id parent device root path options... - type source options" */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *type = strstr(line, " - cgroup");
		AUTO(str_vec) str_vec words = { 0 };
		if (type)
			str_vec_split(&words, line, " ");
		if (words.len >= 9 && *words.at[4] == '/')
			vec_push(
				&cgroups->mounts,
				{ after_prefix(type, " - cgroup2")
					  ? must_strdup("")
					  : must_asprintf(",%s,", *vec_last(&words)),
				  must_strdup(streq(words.at[3], "/") ? "" : unescape(words.at[3])),
				  must_asprintf("%s%s", root, unescape(words.at[4])) });
	}
}

void cgroups_cleanup(struct cgroups *cgroups)
{
	vec_each(mount, &cgroups->mounts) {
		free(mount->controllers);
		free(mount->root);
		free(mount->path);
	}
	vec_each(group, &cgroups->all)
		free(group->path);
	vec_free(&cgroups->mounts);
	vec_free(&cgroups->all);
}

static int64_t read_throttled(const char *folder)
{
	AUTO(heap) char *text = read_text("%s/cpu.stat", folder);
	const int64_t microseconds = number_after(text, "throttled_usec");
	return microseconds >= 0 ? microseconds * (int64_t)NS_PER_US
				 : number_after(text, "throttled_time");
}

static void watch_folder(struct cgroups *cgroups, const char *path, bool is_leaf)
{
	vec_each(group, &cgroups->all)
		if (streq(group->path, path))
			return;
	vec_push(&cgroups->all, { must_strdup(path), is_leaf, read_throttled(path),
				  read_pressure(path, "memory.pressure") });
}

static void watch_hierarchy(struct cgroups *cgroups, const char *controllers, const char *path)
{
	AUTO(heap)
	char *wanted = *controllers ? must_asprintf(",%s,", controllers) : must_strdup("");
	if (*wanted && !strstr(wanted, ",cpu,") && !strstr(wanted, ",blkio,") &&
	    !strstr(wanted, ",freezer,"))
		return;
	vec_each(mount, &cgroups->mounts) {
		const char *inside = after_prefix(path, mount->root);
		if (!inside || (*inside && *inside != '/') || strstr(inside, "/..") ||
		    (*wanted ? !strstr(mount->controllers, wanted) : *mount->controllers != '\0'))
			continue;
		AUTO(heap)
		char *folder = must_asprintf("%s%s", mount->path, streq(inside, "/") ? "" : inside);
		for (bool is_leaf = true; strlen(folder) >= strlen(mount->path); is_leaf = false) {
			watch_folder(cgroups, folder, is_leaf);
			*strrchr(folder, '/') = '\0';
		}
		return;
	}
}

void cgroups_follow(struct cgroups *cgroups, int pid)
{
	AUTO(heap) char *text = read_text("%s/proc/%d/cgroup", cgroups->root, pid);
	size_t kept = 0;
	/* A process that is exiting shows the top of each hierarchy, so a group is dropped only
	 * when it is removed. */
	vec_each(group, &cgroups->all) {
		if (access(group->path, F_OK) == 0)
			cgroups->all.at[kept++] = *group;
		else
			free(group->path);
	}
	cgroups->all.len = kept;
	/* "id:controllers:path" */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (line)
			watch_hierarchy(cgroups, controllers, line);
	}
}

static void keep_smaller(int64_t *limit, int64_t other)
{
	if (other > 0 && (!*limit || other < *limit))
		*limit = other;
}

static int64_t read_quota(const char *folder)
{
	AUTO(heap) char *both = read_text("%s/cpu.max", folder);
	const int64_t quota =
		both ? strtoll(both, NULL, 10) : read_number(0, "%s/cpu.cfs_quota_us", folder);
	if (quota <= 0)
		return 0;
	const int64_t period = both ? strtoll(strchrnul(both, ' '), NULL, 10)
				    : read_number(0, "%s/cpu.cfs_period_us", folder);
	return period > 0 ? MAX(1000 * quota / period, 1) : 0;
}

static void keep_smallest_after(int64_t *limit, const char *text, const char *mark)
{
	for (const char *at = text; at && (at = strstr(at, mark)); at++)
		keep_smaller(limit, strtoll(at + strlen(mark), NULL, 10));
}

static void read_disk_limits(const char *folder, struct window_numbers *is)
{
	static const char *const directions[] = { "read", "write" };
	AUTO(heap) char *all = read_text("%s/io.max", folder);
	keep_smallest_after(&is->limit_bytes_per_second, all, "bps=");
	keep_smallest_after(&is->limit_requests_per_second, all, "iops=");
	array_each(direction, directions) {
		AUTO(heap)
		char *bytes = read_text("%s/blkio.throttle.%s_bps_device", folder, *direction);
		AUTO(heap)
		char *requests =
			bytes ? read_text("%s/blkio.throttle.%s_iops_device", folder, *direction)
			      : NULL;
		keep_smallest_after(&is->limit_bytes_per_second, bytes, " ");
		keep_smallest_after(&is->limit_requests_per_second, requests, " ");
	}
}

static int64_t advance(int64_t *last, int64_t now)
{
	const int64_t growth = *last >= 0 && now >= *last ? now - *last : 0;
	*last = now;
	return growth;
}

void cgroups_fill(struct cgroups *cgroups, struct window_numbers *is)
{
	vec_each(group, &cgroups->all) {
		const int64_t quota = read_quota(group->path);
		keep_smaller(&is->quota_millicpus, quota);
		if (quota)
			is->throttled += advance(&group->throttled, read_throttled(group->path));
		if (is->blocked)
			read_disk_limits(group->path, is);
		/* Only a group with a memory controller of its own is not simply the whole machine.
		 */
		if (group->is_leaf && group->memory_pressure >= 0 &&
		    read_number(-1, "%s/memory.current", group->path) >= 0) {
			const int64_t stall =
				advance(&group->memory_pressure,
					read_pressure(group->path, "memory.pressure"));
			is->memory_stall = MAX(is->memory_stall, stall);
		}
	}
}

bool cgroups_are_frozen(const struct cgroups *cgroups)
{
	vec_each(group, &cgroups->all) {
		AUTO(heap)
		char *state = group->is_leaf ? read_text("%s/freezer.state", group->path) : NULL;
		AUTO(heap)
		char *events = group->is_leaf && !state ? read_text("%s/cgroup.events", group->path)
							: NULL;
		if ((state && !streq(state, "THAWED")) || number_after(events, "frozen") == 1)
			return true;
	}
	return false;
}
