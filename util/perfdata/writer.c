#include "perfdata/writer.h"

#include <errno.h>
#include <zstd.h>

#include "base/file.h"
#include "perfdata/features.h"

/* In the order of their bits. */
static const enum feature written_features[] = {
	FEATURE_TRACING_DATA, FEATURE_BUILD_ID,	    FEATURE_HOSTNAME,	FEATURE_OS_RELEASE,
	FEATURE_VERSION,      FEATURE_ARCH,	    FEATURE_CPU_COUNT,	FEATURE_CPU_DESC,
	FEATURE_TOTAL_MEMORY, FEATURE_COMMAND_LINE, FEATURE_EVENT_DESC, FEATURE_GROUP_DESC,
	FEATURE_SAMPLE_TIME,  FEATURE_CLOCK_ID,	    FEATURE_COMPRESSED, FEATURE_CLOCK_DATA,
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, entry_size;
	struct section entries, data, event_types;
	uint64_t features[FEATURE_BITS / 64];
};

struct writer {
	int fd;
	enum container container;
	const struct recording *recording;
	struct file_header header;
	uint64_t size;
	byte_buf records, packed;
	ZSTD_CCtx *compressor;
};

void writer_destroy(struct writer *writer)
{
	ZSTD_freeCCtx(writer->compressor);
	vec_free(&writer->records);
	vec_free(&writer->packed);
	free(writer);
}

byte_buf *writer_records(struct writer *writer)
{
	return &writer->records;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->size;
}

static struct error *emit(struct writer *writer, byte_buf *bytes)
{
	const int failure = write_all(writer->fd, bytes->at, bytes->len);
	writer->size += failure ? 0 : bytes->len;
	bytes->len = 0;
	return failure ? error_system(failure, "cannot write the recording") : NULL;
}

static struct error *update_header(const struct writer *writer)
{
	if (writer->container == CONTAINER_FILE &&
	    pwrite(writer->fd, &writer->header, sizeof(writer->header), 0) < 0)
		return error_system(errno, "cannot write the recording");
	return NULL;
}

static void add_event_update(byte_buf *out, uint64_t type, const struct event *event,
			     const char *text, size_t length)
{
	const size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
	buf_u64(out, type);
	buf_u64(out, event->ids.len ? event->ids.at[0] : 0);
	buf_add(out, text, length);
	buf_char(out, '\0');
	record_end(out, start);
}

void writer_add_extra(struct writer *writer, enum extra extra, const char *text)
{
	for (size_t length; (length = strnlen(text, 32 * KIB)); text += length)
		add_event_update(&writer->records, EXTRA_TAG + extra,
				 writer->recording->events.at[0], text, length);
}

/* The features as a pipe carries them. One that fits in no record is left out. */
static void add_feature_records(const struct recording *recording, byte_buf *out)
{
	array_each(feature, written_features) {
		if (*feature == FEATURE_TRACING_DATA || *feature == FEATURE_BUILD_ID)
			continue;
		const size_t start = record_begin(out, RECORD_FEATURE, 0);
		buf_u64(out, *feature);
		const size_t empty = out->len;
		feature_encode(recording, *feature, out);
		if (out->len == empty || out->len - start > LARGEST_RECORD)
			out->len = start;
		else
			record_end(out, start);
	}
	vec_each(event, &recording->events)
		add_event_update(out, EVENT_UPDATE_NAME, *event, (*event)->name,
				 strnlen((*event)->name, 4 * KIB));
	if (recording->tracing_data.len) {
		const size_t size = recording->tracing_data.len, padded = align_up(size, 8);
		const size_t start = record_begin(out, RECORD_TRACING_DATA, 0);
		buf_u32(out, (uint32_t)padded);
		record_end(out, start);
		buf_add(out, recording->tracing_data.at, size);
		buf_fill(out, 0, padded - size);
	}
}

static void add_pipe_header(const struct recording *recording, byte_buf *out)
{
	buf_u64(out, FILE_MAGIC);
	buf_u64(out, PIPE_HEADER_SIZE);
	vec_each(each, &recording->events) {
		const struct event *event = *each;
		const size_t start = record_begin(out, RECORD_ATTR, 0);
		buf_add(out, &event->attr, sizeof(event->attr));
		buf_add(out, event->ids.at, 8 * MIN(event->ids.len, 8000));
		record_end(out, start);
	}
}

static void add_file_header(struct writer *writer, byte_buf *out)
{
	const struct recording *recording = writer->recording;
	struct section ids = { FILE_HEADER_SIZE, 0 };
	buf_fill(out, 0, FILE_HEADER_SIZE);
	vec_each(event, &recording->events)
		buf_add(out, (*event)->ids.at, 8 * (*event)->ids.len);
	const size_t entries_start = out->len;
	vec_each(event, &recording->events) {
		ids = (struct section){ ids.offset + ids.size, 8 * (*event)->ids.len };
		buf_add(out, &(*event)->attr, sizeof((*event)->attr));
		buf_add(out, &ids, sizeof(ids));
	}
	writer->header =
		(struct file_header){ .magic = FILE_MAGIC,
				      .size = FILE_HEADER_SIZE,
				      .entry_size = sizeof(struct perf_event_attr) + SECTION_SIZE,
				      .entries = { entries_start, out->len - entries_start } };
}

struct error *writer_start(int fd, enum container container, const struct recording *recording,
			   struct writer **result)
{
	AUTO(writer) struct writer *writer = NEW(struct writer);
	*writer = (struct writer){ .fd = fd, .container = container, .recording = recording };
	if (recording->compression_level) {
		writer->compressor = must_have(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       (int)recording->compression_level);
	}
	if (container == CONTAINER_PIPE)
		add_pipe_header(recording, &writer->records);
	else
		add_file_header(writer, &writer->records);
	/* In a file these lie before the data section, where only the reader of an unfinished one
	 * looks. */
	add_feature_records(recording, &writer->records);
	writer->header.data.offset = writer->records.len;
	if (container == CONTAINER_FILE)
		memcpy(writer->records.at, &writer->header, sizeof(writer->header));
	TRY(emit(writer, &writer->records));
	*result = TAKE(writer);
	return NULL;
}

static struct error *pack(struct writer *writer, const char *bytes, size_t size)
{
	ZSTD_inBuffer in = { bytes, size, 0 };
	for (size_t unflushed = size; unflushed || in.pos < in.size;) {
		vec_reserve(&writer->packed, LARGEST_RECORD);
		char *start = writer->packed.at + writer->packed.len;
		ZSTD_outBuffer out = { start, LARGEST_RECORD, RECORD_HEADER_SIZE };
		unflushed = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(unflushed))
			return error_new("cannot compress the recording: %s",
					 ZSTD_getErrorName(unflushed));
		/* Padding would be taken for compressed data, so this record alone has none. */
		const struct perf_event_header header = { RECORD_COMPRESSED, 0, (uint16_t)out.pos };
		memcpy(start, &header, sizeof(header));
		writer->packed.len += out.pos;
	}
	return NULL;
}

/* Only the kernel's kinds of record are compressed, in pieces that perf has room to unpack. */
static struct error *pack_records(struct writer *writer)
{
	const char *piece = writer->records.at,
		   *at = piece, *const end = piece + writer->records.len;
	while (at < end) {
		const struct record record = record_at((const uint8_t *)at, false);
		const char *const next = (const char *)record.body.end;
		const bool stays_plain = record.type >= RECORD_FIRST_USER_TYPE;
		if (stays_plain || next - piece > 4 * (ptrdiff_t)LARGEST_RECORD) {
			TRY(pack(writer, piece, (size_t)(at - piece)));
			piece = stays_plain ? next : at;
		}
		if (stays_plain)
			buf_add(&writer->packed, at, (size_t)(next - at));
		at = next;
	}
	writer->records.len = 0;
	return pack(writer, piece, (size_t)(end - piece));
}

struct error *writer_flush(struct writer *writer)
{
	if (!writer->records.len)
		return NULL;
	if (writer->compressor)
		TRY(pack_records(writer));
	TRY(emit(writer, writer->compressor ? &writer->packed : &writer->records));
	writer->header.data.size = writer->size - writer->header.data.offset;
	return update_header(writer);
}

struct error *writer_finish(struct writer *writer)
{
	/* This also keeps the data section from being empty, which would mean a killed recorder. */
	round_encode(&writer->records);
	TRY(writer_flush(writer));
	if (writer->container == CONTAINER_PIPE) {
		feature_encode(writer->recording, FEATURE_BUILD_ID, &writer->records);
		return emit(writer, &writer->records);
	}
	AUTO(vec) VEC(struct section) table = { 0 };
	AUTO(vec) byte_buf sections = { 0 };
	uint64_t present = 0;
	array_each(feature, written_features) {
		const size_t start = sections.len;
		feature_encode(writer->recording, *feature, &sections);
		if (sections.len == start)
			continue;
		vec_push(&table, { start, sections.len - start });
		present |= UINT64_C(1) << *feature;
	}
	vec_each(section, &table)
		section->offset += writer->size + table.len * SECTION_SIZE;
	buf_add(&writer->records, table.at, table.len * SECTION_SIZE);
	buf_add(&writer->records, sections.at, sections.len);
	TRY(emit(writer, &writer->records));
	writer->header.features[0] = present;
	return update_header(writer);
}
