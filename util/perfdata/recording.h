/* All that a recording says about itself, apart from its stream of records. */
#pragma once

#include "base/buf.h"
#include "base/build_id.h"
#include "base/idmap.h"
#include "perfdata/format.h"

enum { NO_FIELD = -1 };

/* Where two fields lie, in 8-byte words: from the start of a sample, from the end of the rest. */
struct field_places {
	int sample_id, sample_time;
	int trailer_id, trailer_time, trailer_words;
};

struct event {
	struct perf_event_attr attr;
	char *name;
	bool name_is_derived; /* from the attribute, for want of a better one */
	uint32_t index, leader;
	u64_vec ids;
	struct field_places places;
};

struct listed_build_id {
	char *path;
	struct build_id id;
	bool in_kernel;
};

struct time_range {
	uint64_t start, end; /* both are inside */
};

struct recording {
	VEC(struct event *) events;
	struct idmap event_by_id;
	uint64_t first_id;
	VEC(struct event *) event_by_near_id;
	bool mixed_layouts; /* the time is not in the same place for every event */
	uint8_t time_at; /* its offset in every sample, or 0 if it takes more than that to find */
	bool swap;	 /* it has the other byte order */

	/* Each of these is NULL, empty or 0 when the recording does not say. */
	char *hostname, *os_release, *version, *arch, *cpu_desc;
	str_vec command_line;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kib;
	uint64_t clock_wall_ns, clock_sample_ns; /* one moment, on both clocks */
	uint64_t ended_by_ns;			 /* wall time by which it had been written */
	struct time_range sampled;		 /* the first and last sample */
	uint32_t compression_level;
	bool is_directory;
	bool is_live; /* it comes straight from this machine's kernel */
	VEC(struct listed_build_id) build_ids;
	struct idmap build_id_by_path;
	byte_buf tracing_data;
	byte_buf extras[EXTRA_COUNT];
};

void recording_cleanup(struct recording *recording);
struct event *recording_add_event(struct recording *recording, const struct perf_event_attr *attr);
void recording_add_id(struct recording *recording, struct event *event, uint64_t id);
void event_rename(struct event *event, const char *name);
/* Gives `name` to the tracepoint events with this id that have none. */
void recording_name_tracepoint(struct recording *recording, uint64_t id, const char *name);
void recording_add_build_id(struct recording *recording, const char *path, struct build_id id,
			    bool in_kernel);
/* NULL when the table has no id for `path`, or has two. */
const struct build_id *recording_build_id(const struct recording *recording, const char *path);
/* Fills in the names and sizes of the machine that this process runs on. */
void recording_describe_host(struct recording *recording);
/* Whether the host, kernel and architecture that it names are all this machine's. */
bool recording_is_from_here(const struct recording *recording);

static inline struct event *recording_event_by_id(const struct recording *recording, uint64_t id)
{
	/* The kernel hands out ids in turn, so most are found without hashing. */
	const uint64_t near = id - recording->first_id;
	if (near < recording->event_by_near_id.len)
		return recording->event_by_near_id.at[near];
	const uint32_t index = idmap_get(&recording->event_by_id, id, 0);
	return index == NO_ID ? NULL : recording->events.at[index];
}

static inline bool event_has(const struct event *event, uint64_t sample_field)
{
	return (event->attr.sample_type & sample_field) != 0;
}

/* Whether its periods are nanoseconds. */
#define WAIT_EVENT_NAME "off-cpu"

/* Its samples mark where waits start. To other readers they are context switches. */
static inline bool event_marks_waits(const struct event *event)
{
	return event->attr.context_switch && streq(event->name, WAIT_EVENT_NAME);
}

static inline bool event_counts_time(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event_marks_waits(event) || event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}
