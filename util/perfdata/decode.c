#include <sys/mman.h>

#include "perfdata/record.h"

static uint64_t word_from_start(struct cursor body, int place)
{
	cursor_take(&body, 8 * (uint64_t)place);
	return cursor_u64(&body);
}

static uint64_t word_from_end(struct cursor body, int place)
{
	cursor_take(&body, cursor_left(&body) - 8 * ((uint64_t)place + 1));
	return cursor_u64(&body);
}

const struct event *record_event(const struct recording *recording, const struct record *record)
{
	if (recording->events.len <= 1)
		return recording->events.len ? recording->events.at[0] : NULL;
	const struct event *first = recording->events.at[0];
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const int place = is_sample ? first->places.sample_id : first->places.trailer_id;
	if (place == NO_FIELD)
		return first;
	const uint64_t id = is_sample ? word_from_start(record->body, place)
				      : word_from_end(record->body, place);
	const struct event *event = recording_event_by_id(recording, id);
	/* Records that a recorder made up carry id 0. */
	return event || (is_sample && id) ? event : first;
}

uint64_t record_time_in_any_layout(const struct recording *recording, const struct record *record)
{
	if (!recording->events.len)
		return NO_TIME;
	const struct event *event = recording->mixed_layouts ? record_event(recording, record)
							     : recording->events.at[0];
	if (!event)
		return NO_TIME;
	if (record->type == PERF_RECORD_SAMPLE)
		return event->places.sample_time == NO_FIELD
			       ? NO_TIME
			       : word_from_start(record->body, event->places.sample_time);
	return event->places.trailer_time == NO_FIELD
		       ? NO_TIME
		       : word_from_end(record->body, event->places.trailer_time);
}

static inline void read_thread(struct cursor *in, uint64_t type, struct origin *origin)
{
	*origin = (struct origin){ -1, -1, -1, 0, origin->id };
	if (type & PERF_SAMPLE_TID) {
		origin->pid = cursor_i32(in);
		origin->tid = cursor_i32(in);
	}
	if (type & PERF_SAMPLE_TIME)
		origin->time = cursor_u64(in);
}

static inline void read_id_and_cpu(struct cursor *in, uint64_t type, struct origin *origin)
{
	if (type & PERF_SAMPLE_ID)
		origin->id = cursor_u64(in);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor_take(in, 8);
	if (type & PERF_SAMPLE_CPU) {
		origin->cpu = cursor_i32(in);
		cursor_take(in, 4);
	}
}

struct origin record_origin(const struct recording *recording, const struct record *record)
{
	const struct event *event = record_event(recording, record);
	const uint64_t type = event && event->attr.sample_id_all ? event->attr.sample_type : 0;
	struct cursor in = record->body;
	struct origin origin = { 0 };
	cursor_take(&in, cursor_left(&in) - (type ? 8 * (uint64_t)event->places.trailer_words : 0));
	read_thread(&in, type, &origin);
	read_id_and_cpu(&in, type, &origin);
	if (type & PERF_SAMPLE_IDENTIFIER)
		origin.id = cursor_u64(&in);
	return origin;
}

struct error *record_malformed(const struct record *record, const char *cause)
{
	return error_hint(error_new("bad record of type %u at offset %" PRIu64 ": %s", record->type,
				    record->offset, cause),
			  "the file is damaged; copy or record it again");
}

static struct error *check_fit(const struct cursor *in, const struct record *record)
{
	return in->overrun ? record_malformed(record, "its fields run past its end") : NULL;
}

static size_t time_words(uint64_t format)
{
	return (size_t)__builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t value_words(uint64_t format)
{
	return 1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static struct cursor read_counts(struct cursor *in, uint64_t format)
{
	struct cursor counts = *in;
	const uint64_t values = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;
	cursor_take(in, 8 * time_words(format));
	cursor_take_array(in, values, 8 * value_words(format));
	counts.end = in->at;
	return counts;
}

size_t sample_counter_count(const struct sample *sample)
{
	if (!cursor_left(&sample->counts))
		return 0;
	return sample->event->attr.read_format & PERF_FORMAT_GROUP
		       ? word_from_start(sample->counts, 0)
		       : 1;
}

struct counter_value sample_counter(const struct sample *sample, size_t index)
{
	const uint64_t format = sample->event->attr.read_format;
	const bool group = format & PERF_FORMAT_GROUP;
	const int value_at =
		group ? (int)(1 + time_words(format) + index * value_words(format)) : 0;
	const int id_at = group ? value_at + 1 : 1 + (int)time_words(format);
	return (struct counter_value){ word_from_start(sample->counts, value_at),
				       format & PERF_FORMAT_ID
					       ? word_from_start(sample->counts, id_at)
					       : 0 };
}

static void skip_branches(struct cursor *in, uint64_t branch_type)
{
	enum { BRANCH_SIZE = 24, HAS_COUNTERS = 1 << 19 };
	const uint64_t count = cursor_u64(in);
	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_take(in, 8);
	cursor_take_array(in, count, BRANCH_SIZE + (branch_type & HAS_COUNTERS ? 8 : 0));
}

static void read_user_state(struct cursor *in, const struct perf_event_attr *attr,
			    struct sample *sample)
{
	if (attr->sample_type & PERF_SAMPLE_REGS_USER) {
		sample->registers_abi = cursor_u64(in);
		if (sample->registers_abi)
			sample->registers = cursor_split(
				in, 8 * (uint64_t)__builtin_popcountll(attr->sample_regs_user));
	}
	const uint64_t reserved = attr->sample_type & PERF_SAMPLE_STACK_USER ? cursor_u64(in) : 0;
	if (reserved) {
		const struct cursor room = cursor_split(in, reserved);
		sample->stack = cursor_slice(room, 0, cursor_u64(in));
		sample->has_stack = true;
		in->overrun |= sample->stack.overrun;
	}
}

struct error *sample_decode(const struct event *event, const struct record *record,
			    struct sample *sample)
{
	const uint64_t type = event->attr.sample_type;
	struct cursor in = record->body;
	const struct cursor none = { in.at, in.at, in.swap, false };
	sample->event = event;
	sample->misc = record->misc;
	sample->counts = sample->chain = sample->raw = sample->registers = sample->stack = none;
	sample->registers_abi = 0;
	sample->has_stack = false;

	sample->origin.id = type & PERF_SAMPLE_IDENTIFIER ? cursor_u64(&in) : 0;
	sample->ip = type & PERF_SAMPLE_IP ? cursor_u64(&in) : 0;
	read_thread(&in, type, &sample->origin);
	sample->address = type & PERF_SAMPLE_ADDR ? cursor_u64(&in) : 0;
	read_id_and_cpu(&in, type, &sample->origin);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(&in);
	else
		sample->period = event->attr.sample_period;
	if (type & PERF_SAMPLE_READ)
		sample->counts = read_counts(&in, event->attr.read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		const uint64_t entries = cursor_u64(&in);
		sample->chain =
			cursor_split(&in, entries > LARGEST_RECORD ? UINT64_MAX : entries * 8);
	}
	if (type & PERF_SAMPLE_RAW)
		sample->raw = cursor_split(&in, cursor_u32(&in));
	if (type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)) {
		if (type & PERF_SAMPLE_BRANCH_STACK)
			skip_branches(&in, event->attr.branch_sample_type);
		read_user_state(&in, &event->attr, sample);
	}
	return check_fit(&in, record);
}

static void read_identity(struct cursor *in, uint16_t misc, struct file_identity *identity)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const uint8_t size = cursor_u8(in);
		cursor_take(in, 3);
		identity->build_id = build_id_from(cursor_take(in, BUILD_ID_MAX), size);
		return;
	}
	identity->major = cursor_u32(in);
	identity->minor = cursor_u32(in);
	identity->inode = cursor_u64(in);
	const uint64_t generation = cursor_u64(in);
	identity->generation = (uint32_t)generation;
	identity->stamp = (uint32_t)(generation >> 32);
}

struct error *mmap_decode(const struct record *record, struct mmap_record *mmap)
{
	struct cursor in = record->body;
	*mmap = (struct mmap_record){ .in_kernel = misc_cpu_mode(record->misc) ==
						   PERF_RECORD_MISC_KERNEL,
				      .is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA,
				      .protection = PROT_READ | PROT_EXEC,
				      .flags = MAP_PRIVATE };
	mmap->pid = cursor_i32(&in);
	mmap->tid = cursor_i32(&in);
	mmap->start = cursor_u64(&in);
	mmap->size = cursor_u64(&in);
	mmap->file_offset = cursor_u64(&in);
	if (record->type == PERF_RECORD_MMAP2) {
		read_identity(&in, record->misc, &mmap->identity);
		mmap->protection = cursor_u32(&in);
		mmap->flags = cursor_u32(&in);
	}
	mmap->path = cursor_string(&in);
	return check_fit(&in, record);
}

struct error *comm_decode(const struct record *record, struct comm_record *comm)
{
	struct cursor in = record->body;
	comm->pid = cursor_i32(&in);
	comm->tid = cursor_i32(&in);
	comm->name = cursor_string(&in);
	comm->is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return check_fit(&in, record);
}

struct error *task_decode(const struct record *record, struct task_record *task)
{
	struct cursor in = record->body;
	task->pid = cursor_i32(&in);
	task->parent_pid = cursor_i32(&in);
	task->tid = cursor_i32(&in);
	task->parent_tid = cursor_i32(&in);
	task->is_synthetic = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	return check_fit(&in, record);
}

uint64_t lost_decode(const struct record *record)
{
	return word_from_start(record->body, record->type == PERF_RECORD_LOST ? 1 : 0);
}
