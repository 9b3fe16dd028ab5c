/* libperf's headers bring their own kernel types and macros, so none of tprof's are included here.
 */
#include "events/libperf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>

#include <internal/evsel.h>
#include <internal/mmap.h>
#include <internal/xyarray.h>

struct counter {
	struct perf_evsel evsel;
};

struct ring {
	struct perf_mmap map;
};

int counter_fd(const struct counter *counter)
{
	return *(const int *)xyarray__entry(counter->evsel.fd, 0, 0);
}

int counter_open(const struct perf_event_attr *attr, int tid, int cpu, struct counter *leader,
		 struct counter **result)
{
	/* The caller's struct comes from the system's header, and may have another size. */
	struct perf_event_attr copy = { 0 };
	char cpu_list[16];
	const uint32_t size = attr->size < sizeof(copy) ? attr->size : sizeof(copy);
	memcpy(&copy, attr, size);
	copy.size = size;
	snprintf(cpu_list, sizeof(cpu_list), "%d", cpu);

	struct counter *counter = calloc(1, sizeof(*counter));
	struct perf_cpu_map *cpus = cpu < 0 ? NULL : perf_cpu_map__new(cpu_list);
	struct perf_thread_map *threads = perf_thread_map__new_array(1, &tid);
	int failure = ENOMEM;
	if (counter && threads && (cpus || cpu < 0)) {
		perf_evsel__init(&counter->evsel, &copy, 0);
		if (leader)
			counter->evsel.leader = &leader->evsel;
		failure = -perf_evsel__open(&counter->evsel, cpus, threads);
	}
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	if (failure) {
		free(counter);
		return failure;
	}
	fcntl(counter_fd(counter), F_SETFD, FD_CLOEXEC);
	*result = counter;
	return 0;
}

void counter_close(struct counter *counter)
{
	perf_evsel__close(&counter->evsel);
	free(counter);
}

int counter_id(const struct counter *counter, uint64_t *id)
{
	return ioctl(counter_fd(counter), PERF_EVENT_IOC_ID, id) == 0 ? 0 : errno;
}

int counter_switch(struct counter *counter, bool on)
{
	return (on ? perf_evsel__enable : perf_evsel__disable)(&counter->evsel) == 0 ? 0 : errno;
}

int counter_set_filter(const struct counter *counter, const char *filter)
{
	return ioctl(counter_fd(counter), PERF_EVENT_IOC_SET_FILTER, filter) == 0 ? 0 : errno;
}

int counter_write_to(const struct counter *counter, const struct ring *ring)
{
	return ioctl(counter_fd(counter), PERF_EVENT_IOC_SET_OUTPUT, ring->map.fd) == 0 ? 0 : errno;
}

int counter_read(struct counter *counter, struct counter_reading *reading)
{
	struct perf_counts_values values = { 0 };
	const int failure = -perf_evsel__read(&counter->evsel, 0, 0, &values);
	*reading = (struct counter_reading){ values.val, values.ena, values.run, values.lost };
	return failure;
}

static int stay_quiet(enum libperf_print_level level, const char *format, va_list args)
{
	(void)level, (void)format, (void)args;
	return 0;
}

int ring_open(const struct counter *owner, size_t size, struct ring **result)
{
	struct perf_mmap_param shape = { .prot = PROT_READ | PROT_WRITE, .mask = (int)(size - 1) };
	struct ring *ring = calloc(1, sizeof(*ring));
	if (!ring)
		return ENOMEM;
	libperf_init(stay_quiet); /* it also learns the page size */
	perf_mmap__init(&ring->map, NULL, false, NULL);
	if (perf_mmap__mmap(&ring->map, &shape, counter_fd(owner), (struct perf_cpu){ -1 }) != 0) {
		const int failure = errno;
		free(ring);
		return failure;
	}
	*result = ring;
	return 0;
}

void ring_close(struct ring *ring)
{
	perf_mmap__munmap(&ring->map);
	free(ring);
}

int ring_fd(const struct ring *ring)
{
	return ring->map.fd;
}

/* libperf's own reading is for one thread, and in 6.1 keeps only 4 KB of a record that wraps. */
static __u64 *tail_of(const struct ring *ring)
{
	return &((struct perf_event_mmap_page *)ring->map.base)->data_tail;
}

size_t ring_unread_bytes(struct ring *ring)
{
	const uint64_t tail = __atomic_load_n(tail_of(ring), __ATOMIC_ACQUIRE);
	return perf_mmap__read_head(&ring->map) - tail;
}

bool ring_begin(struct ring *ring, struct ring_reading *reading)
{
	reading->ring = ring;
	reading->start = reading->at = __atomic_load_n(tail_of(ring), __ATOMIC_ACQUIRE);
	reading->end = perf_mmap__read_head(&ring->map);
	return reading->start != reading->end;
}

const uint8_t *ring_next(struct ring_reading *reading, size_t *size)
{
	struct perf_mmap *map = &reading->ring->map;
	const size_t ring_size = (size_t)map->mask + 1, start = reading->at & (ring_size - 1);
	const uint8_t *data = (const uint8_t *)map->base + perf_mmap__mmap_len(map) - ring_size;
	const struct perf_event_header *header = (const struct perf_event_header *)(data + start);
	if (reading->at >= reading->end)
		return NULL;
	*size = __atomic_load_n(&header->size, __ATOMIC_RELAXED);
	if (!*size || *size % sizeof(*header) || *size > ring_size)
		return NULL;
	reading->at += *size;
	if (start + *size <= ring_size)
		return data + start;
	uint8_t *joined = reading->joined;
	memcpy(joined, data + start, ring_size - start);
	memcpy(joined + ring_size - start, data, start + *size - ring_size);
	return joined;
}

bool ring_claim(struct ring_reading *reading)
{
	__u64 expected = reading->start;
	return __atomic_compare_exchange_n(tail_of(reading->ring), &expected, reading->at, false,
					   __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
