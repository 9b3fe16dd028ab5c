#include <limits.h>

#include "perfdata/record.h"

size_t record_begin(byte_buf *out, uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = { type, misc, 0 };
	buf_add(out, &header, sizeof(header));
	return out->len - sizeof(header);
}

static void pad_to_word(byte_buf *out, size_t start)
{
	buf_fill(out, 0, (start - out->len) & 7);
}

void record_end(byte_buf *out, size_t start)
{
	pad_to_word(out, start);
	const uint16_t size = (uint16_t)(out->len - start);
	memcpy(out->at + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static void add_pair(byte_buf *out, int32_t first, int32_t second)
{
	buf_u32(out, (uint32_t)first);
	buf_u32(out, (uint32_t)second);
}

static void add_bytes(byte_buf *out, const struct cursor *bytes)
{
	buf_add(out, bytes->at, cursor_left(bytes));
}

static void add_thread(byte_buf *out, uint64_t type, const struct origin *origin)
{
	if (type & PERF_SAMPLE_TID)
		add_pair(out, origin->pid, origin->tid);
	if (type & PERF_SAMPLE_TIME)
		buf_u64(out, origin->time);
}

static void add_id_and_cpu(byte_buf *out, uint64_t type, const struct origin *origin)
{
	if (type & PERF_SAMPLE_ID)
		buf_u64(out, origin->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		buf_u64(out, origin->id);
	if (type & PERF_SAMPLE_CPU)
		add_pair(out, origin->cpu, 0);
}

void record_end_with_origin(byte_buf *out, size_t start, const struct perf_event_attr *attr,
			    const struct origin *origin)
{
	const uint64_t type = attr->sample_id_all ? attr->sample_type : 0;
	pad_to_word(out, start);
	add_thread(out, type, origin);
	add_id_and_cpu(out, type, origin);
	if (type & PERF_SAMPLE_IDENTIFIER)
		buf_u64(out, origin->id);
	record_end(out, start);
}

/* Keeps only the part of the stack that the kernel could copy, often a tenth of the whole. */
static void add_stack(byte_buf *out, const struct sample *sample)
{
	const size_t size = cursor_left(&sample->stack);
	const size_t reserved = sample->has_stack ? align_up(MAX(size, 1), 8) : 0;
	buf_u64(out, reserved);
	if (!reserved)
		return;
	add_bytes(out, &sample->stack);
	buf_fill(out, 0, reserved - size);
	buf_u64(out, size);
}

void sample_encode(byte_buf *out, const struct perf_event_attr *attr, const struct sample *sample)
{
	const uint64_t type = attr->sample_type;
	const size_t start = record_begin(out, PERF_RECORD_SAMPLE, sample->misc);
	if (type & PERF_SAMPLE_IDENTIFIER)
		buf_u64(out, sample->origin.id);
	if (type & PERF_SAMPLE_IP)
		buf_u64(out, sample->ip);
	add_thread(out, type, &sample->origin);
	if (type & PERF_SAMPLE_ADDR)
		buf_u64(out, sample->address);
	add_id_and_cpu(out, type, &sample->origin);
	if (type & PERF_SAMPLE_PERIOD)
		buf_u64(out, sample->period);
	if (type & PERF_SAMPLE_READ)
		add_bytes(out, &sample->counts);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		buf_u64(out, cursor_left(&sample->chain) / 8);
		add_bytes(out, &sample->chain);
	}
	if (type & PERF_SAMPLE_RAW) {
		buf_u32(out, (uint32_t)align_up(cursor_left(&sample->raw) + 4, 8) - 4);
		add_bytes(out, &sample->raw);
		pad_to_word(out, start);
	}
	if (type & PERF_SAMPLE_REGS_USER) {
		buf_u64(out, sample->registers_abi);
		add_bytes(out, &sample->registers);
	}
	if (type & PERF_SAMPLE_STACK_USER)
		add_stack(out, sample);
	record_end(out, start);
}

size_t sample_chain_room(const struct sample *sample)
{
	enum { FIXED_FIELDS = 128 };
	const size_t used = FIXED_FIELDS + cursor_left(&sample->counts) + cursor_left(&sample->raw);
	return used < LARGEST_RECORD ? (LARGEST_RECORD - used) / 8 : 0;
}

static void add_name(byte_buf *out, const char *name)
{
	buf_add(out, name, strnlen(name, PATH_MAX - 1));
	buf_char(out, '\0');
}

static void add_identity(byte_buf *out, const struct file_identity *identity)
{
	if (identity->build_id.size) {
		buf_add(out, (uint8_t[4]){ identity->build_id.size }, 4);
		buf_add(out, identity->build_id.bytes, BUILD_ID_MAX);
		return;
	}
	buf_u32(out, identity->major);
	buf_u32(out, identity->minor);
	buf_u64(out, identity->inode);
	buf_u64(out, pair_of(identity->stamp, identity->generation));
}

void mmap_encode(byte_buf *out, const struct perf_event_attr *attr, const struct origin *origin,
		 const struct mmap_record *mmap)
{
	const uint16_t misc =
		(uint16_t)((mmap->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			   (mmap->is_data ? PERF_RECORD_MISC_MMAP_DATA : 0) |
			   (mmap->identity.build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
	const size_t start = record_begin(out, PERF_RECORD_MMAP2, misc);
	add_pair(out, mmap->pid, mmap->tid);
	buf_u64(out, mmap->start);
	buf_u64(out, mmap->size);
	buf_u64(out, mmap->file_offset);
	add_identity(out, &mmap->identity);
	buf_u32(out, mmap->protection);
	buf_u32(out, mmap->flags);
	add_name(out, mmap->path);
	record_end_with_origin(out, start, attr, origin);
}

void comm_encode(byte_buf *out, const struct perf_event_attr *attr, const struct origin *origin,
		 const struct comm_record *comm)
{
	const size_t start =
		record_begin(out, PERF_RECORD_COMM, comm->is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	add_pair(out, comm->pid, comm->tid);
	add_name(out, comm->name);
	record_end_with_origin(out, start, attr, origin);
}

void lost_samples_encode(byte_buf *out, const struct perf_event_attr *attr,
			 const struct origin *origin, uint64_t count)
{
	const size_t start = record_begin(out, PERF_RECORD_LOST_SAMPLES, 0);
	buf_u64(out, count);
	record_end_with_origin(out, start, attr, origin);
}

void round_encode(byte_buf *out)
{
	record_end(out, record_begin(out, RECORD_FINISHED_ROUND, 0));
}
