/* The records of the event stream, decoded in place and encoded. Pointers borrow from the record.
 */
#pragma once

#include "base/error.h"
#include "perfdata/recording.h"

#define NO_TIME UINT64_MAX

struct record {
	uint32_t type;
	uint16_t misc;
	struct cursor body; /* what follows the 8-byte header */
	uint64_t time;
	uint64_t offset; /* in the file; for compressed data, that of the record that held it */
};

/* Who was running where and when. Fields that the event does not record are -1. */
struct origin {
	int32_t pid, tid, cpu;
	uint64_t time, id;
};

struct sample {
	const struct event *event;
	struct origin origin;
	uint16_t misc;
	uint64_t ip, address, period;
	struct cursor counts; /* PERF_SAMPLE_READ */
	struct cursor chain;  /* 8-byte entries, innermost first */
	struct cursor raw;
	uint64_t registers_abi;
	struct cursor registers;
	bool has_stack;	     /* the thread had user memory, even if none could be copied */
	struct cursor stack; /* from the stack pointer up */
};

/* What tells one file from another at the same path. */
struct file_identity {
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode;
	uint32_t generation;
	/* tprof's digest of the contents, in the half of the generation word that kernels leave 0.
	 */
	uint32_t stamp;
};

struct mmap_record {
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	struct file_identity identity;
	uint32_t protection, flags;
	bool in_kernel, is_data;
	const char *path;
};

struct comm_record {
	int32_t pid, tid;
	bool is_exec;
	const char *name;
};

/* FORK and EXIT. */
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	bool is_synthetic; /* it describes a thread that already ran */
};

struct counter_value {
	uint64_t value, id;
};

/* `bytes` starts with a header whose size has been checked. */
static inline struct record record_at(const uint8_t *bytes, bool swap)
{
	struct cursor header = cursor_over(bytes, RECORD_HEADER_SIZE, swap);
	struct record record = { 0 };
	record.type = cursor_u32(&header);
	record.misc = cursor_u16(&header);
	record.body = (struct cursor){ header.end, bytes + cursor_u16(&header), swap, false };
	return record;
}

static inline uint8_t misc_cpu_mode(uint16_t misc)
{
	return misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* The event that made the record. NULL for a sample whose id belongs to none. */
const struct event *record_event(const struct recording *recording, const struct record *record);
uint64_t record_time_in_any_layout(const struct recording *recording, const struct record *record);

static inline uint64_t record_time(const struct recording *recording, const struct record *record)
{
	uint64_t time;
	if (record->type != PERF_RECORD_SAMPLE || !recording->time_at ||
	    cursor_left(&record->body) < recording->time_at)
		return record_time_in_any_layout(recording, record);
	memcpy(&time, record->body.at - RECORD_HEADER_SIZE + recording->time_at, sizeof(time));
	return time;
}
/* From the fields that follow a record which is not a sample. */
struct origin record_origin(const struct recording *recording, const struct record *record);
ERROR_RESULT struct error *record_malformed(const struct record *record, const char *cause);

MUST_USE struct error *sample_decode(const struct event *event, const struct record *record,
				     struct sample *sample);
MUST_USE struct error *mmap_decode(const struct record *record, struct mmap_record *mmap);
MUST_USE struct error *comm_decode(const struct record *record, struct comm_record *comm);
MUST_USE struct error *task_decode(const struct record *record, struct task_record *task);
/* The count of a LOST or LOST_SAMPLES record. */
uint64_t lost_decode(const struct record *record);
size_t sample_counter_count(const struct sample *sample);
struct counter_value sample_counter(const struct sample *sample, size_t index);

/* Each encoder appends one record, in this machine's byte order, laid out as `attr` says. */

/* Returns the record's start, for record_end(), which pads it and fills in its size. */
size_t record_begin(byte_buf *out, uint32_t type, uint16_t misc);
void record_end(byte_buf *out, size_t start);
void sample_encode(byte_buf *out, const struct perf_event_attr *attr, const struct sample *sample);
/* The most chain entries that fit in one record beside the sample's other fields. */
size_t sample_chain_room(const struct sample *sample);
void mmap_encode(byte_buf *out, const struct perf_event_attr *attr, const struct origin *origin,
		 const struct mmap_record *mmap);
void comm_encode(byte_buf *out, const struct perf_event_attr *attr, const struct origin *origin,
		 const struct comm_record *comm);
void lost_samples_encode(byte_buf *out, const struct perf_event_attr *attr,
			 const struct origin *origin, uint64_t count);
/* Ends a record that is not a sample with its origin. */
void record_end_with_origin(byte_buf *out, size_t start, const struct perf_event_attr *attr,
			    const struct origin *origin);
void round_encode(byte_buf *out);
