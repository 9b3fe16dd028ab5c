#include "health/counters.h"

#include "base/file.h"

int64_t number_after(const char *text, const char *key)
{
	const size_t length = strlen(key);
	for (const char *at = text; at && (at = strstr(at, key)); at += length)
		if ((at == text || at[-1] == '\n') && (at[length] == ' ' || at[length] == ':'))
			return strtoll(at + length + 1, NULL, 10);
	return -1;
}

int64_t read_pressure(const char *folder, const char *file)
{
	AUTO(heap) char *text = read_text("%s/%s", folder, file);
	const char *total = text ? strstr(text, "total=") : NULL;
	return total ? strtoll(total + strlen("total="), NULL, 10) * (int64_t)NS_PER_US : -1;
}

static void read_numbers(char *text, int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = strtoll(text, &text, 10);
}

static void read_cpus(const char *root, struct machine_counters *counters)
{
	enum { NUMBER, USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, FIELDS };
	const int64_t tick = (int64_t)NS_PER_SEC / sysconf(_SC_CLK_TCK);
	AUTO(heap) char *text = read_text("%s/proc/stat", root);
	counters->cpus.len = 0;
	counters->has_cpu_times = false;
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && after_prefix(line, "cpu");) {
		int64_t fields[FIELDS];
		read_numbers(line + strlen("cpu"), fields, FIELDS);
		if (line[strlen("cpu")] == ' ' || fields[NUMBER] < 0 ||
		    fields[NUMBER] >= CPU_SETSIZE)
			continue;
		vec_cover(&counters->cpus, fields[NUMBER]);
		counters->cpus.at[fields[NUMBER]] =
			(struct cpu_times){ (fields[IDLE] + fields[IO_WAIT]) * tick,
					    fields[IO_WAIT] * tick, fields[STEAL] * tick, true };
		/* Sandboxes that imitate /proc fill it with zeros. */
		counters->has_cpu_times |= fields[USER] || fields[SYSTEM] || fields[IDLE];
	}
}

static void read_disks(const char *root, struct machine_counters *counters)
{
	enum {
		READS,
		SECTORS_READ = 2,
		WRITES = 4,
		SECTORS_WRITTEN = 6,
		DISCARDS = 11,
		FLUSHES = 15,
		FIELDS,
		SECTOR = 512
	};
	AUTO(heap) char *text = read_text("%s/proc/diskstats", root);
	counters->disks.len = 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct disk disk = { 0 };
		int64_t fields[FIELDS];
		int name_end = 0;
		if (sscanf(line, "%*s %*s %31s%n", disk.name, &name_end) != 1)
			continue;
		read_numbers(line + name_end, fields, FIELDS);
		disk.bytes = (fields[SECTORS_READ] + fields[SECTORS_WRITTEN]) * SECTOR;
		disk.requests = fields[READS] + fields[WRITES] + fields[DISCARDS] + fields[FLUSHES];
		vec_push(&counters->disks, disk);
	}
}

static void read_memory(const char *root, struct machine_counters *counters)
{
	AUTO(heap) char *text = read_text("%s/proc/vmstat", root);
	counters->reclaimed_pages = counters->refault_pages = 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		int64_t *total = after_prefix(line, "pgsteal") ? &counters->reclaimed_pages
				 : after_prefix(line, "workingset_refault")
					 ? &counters->refault_pages
					 : NULL;
		if (total)
			*total += strtoll(strchrnul(line, ' '), NULL, 10);
	}
}

void machine_counters_read(const char *root, struct machine_counters *counters)
{
	read_cpus(root, counters);
	read_disks(root, counters);
	read_memory(root, counters);
	counters->cpu_pressure = read_pressure(root, "proc/pressure/cpu");
	counters->io_pressure = read_pressure(root, "proc/pressure/io");
	counters->memory_pressure = read_pressure(root, "proc/pressure/memory");
}

void machine_counters_cleanup(struct machine_counters *counters)
{
	vec_free(&counters->cpus);
	vec_free(&counters->disks);
}

/* Pressure is averaged over the CPUs, so one task's stall may be that many times larger. */
static int64_t stall_bound(int64_t before, int64_t after, size_t cpus)
{
	return before < 0 || after < 0 ? UNBOUNDED : (after - before) * (int64_t)cpus;
}

static const char *fill_disks(const struct machine_counters *before,
			      const struct machine_counters *after, struct window_numbers *is)
{
	const char *busiest = NULL;
	is->lacks_disk_counters = !after->disks.len;
	/* Partitions and volumes count the same requests again, so the busiest device speaks for
	 * all. */
	for (size_t i = 0; i < MIN(before->disks.len, after->disks.len); i++) {
		const struct disk *old = &before->disks.at[i], *now = &after->disks.at[i];
		if (!streq(old->name, now->name))
			continue;
		busiest = now->requests - old->requests > is->disk_requests ? now->name : busiest;
		is->disk_requests = MAX(is->disk_requests, now->requests - old->requests);
		is->disk_bytes = MAX(is->disk_bytes, now->bytes - old->bytes);
	}
	return busiest;
}

const char *machine_counters_fill(const struct machine_counters *before,
				  const struct machine_counters *after, const cpu_set_t *usable,
				  int64_t own_cpu, struct window_numbers *is)
{
	const size_t cpus = MIN(before->cpus.len, after->cpus.len);
	int64_t io_wait = 0, busy = 0, busy_elsewhere = 0;
	is->lacks_cpu_counters = !before->has_cpu_times || !after->has_cpu_times;
	for (size_t cpu = 0; cpu < cpus && !is->lacks_cpu_counters; cpu++) {
		const struct cpu_times *old = &before->cpus.at[cpu], *now = &after->cpus.at[cpu];
		io_wait += now->io_wait - old->io_wait;
		if (!old->is_online || !now->is_online)
			continue;
		/* Idle time is measured, where the busy kinds are only sampled at each tick. */
		const int64_t steal = now->steal - old->steal,
			      used = is->length - (now->idle - old->idle) - steal;
		*(CPU_ISSET(cpu, usable) ? &busy : &busy_elsewhere) += used;
		is->steal += CPU_ISSET(cpu, usable) ? steal : 0;
	}
	/* tprof's own work goes to other CPUs if it can, and there it must not hide a neighbour's.
	 */
	const int64_t own_here = MAX(own_cpu - MAX(busy_elsewhere, 0), 0);
	is->foreign = is->lacks_cpu_counters ? 0 : busy - is->ran - own_here;
	if (is->wait_bound == UNBOUNDED)
		is->wait_bound = stall_bound(before->cpu_pressure, after->cpu_pressure, cpus);
	is->blocked_bound =
		MAX(io_wait, stall_bound(before->io_pressure, after->io_pressure, cpus));
	is->is_reclaiming = after->reclaimed_pages > before->reclaimed_pages;
	is->refault_bytes = (after->refault_pages - before->refault_pages) * getpagesize();
	/* The machine's pressure may be anyone's, so it counts only for a job that is reading pages
	 * back. */
	if (is->is_reclaiming && is->refault_bytes && is->own_read_bytes &&
	    before->memory_pressure >= 0)
		is->memory_stall =
			MAX(is->memory_stall, after->memory_pressure - before->memory_pressure);
	return fill_disks(before, after, is);
}
