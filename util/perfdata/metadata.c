#include "perfdata/metadata.h"

#include "base/text.h"
#include "perfdata/features.h"
#include "perfdata/tracing_data.h"

static bool looks_like_text(struct cursor in)
{
	while (cursor_left(&in)) {
		const uint8_t byte = cursor_u8(&in);
		if (byte < 0x20 && byte != '\t' && byte != '\n' && byte != '\r')
			return false;
	}
	return true;
}

static struct error *not_a_recording(struct cursor start)
{
	static const struct {
		const char *magic, *what, *hint;
	} lookalikes[] = {
		{ "\177ELF", "a program", "record it first, with: tprof record -- COMMAND" },
		{ "\x1f\x8b", "compressed with gzip",
		  "unpack it, or pipe it in with: zcat FILE | tprof report -i -" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd",
		  "unpack it, or pipe it in with: zstdcat FILE | tprof report -i -" },
		{ "\3757zXZ", "compressed with xz",
		  "unpack it, or pipe it in with: xzcat FILE | tprof report -i -" },
	};
	const char *const remedy = "name a file written by tprof record or perf record";
	const size_t size = cursor_left(&start);
	if (size == 0)
		return error_hint(error_new("it is empty"),
				  "the recorder stopped before it wrote anything; record again");
	array_each(kind, lookalikes)
		if (size >= strlen(kind->magic) &&
		    memcmp(start.at, kind->magic, strlen(kind->magic)) == 0)
			return error_hint(error_new("it is %s, not a recording", kind->what), "%s",
					  kind->hint);
	if (memcmp(start.at, "PERFILE2", MIN(size, 8)) == 0)
		return error_hint(error_new("it ends at offset %zu, inside its header", size),
				  "copy or record it again");
	if (looks_like_text(start))
		return error_hint(error_new("it is a text file, not a recording"), "%s", remedy);
	return error_hint(
		error_new("it is not a recording: there is no perf.data signature at offset 0"),
		"%s", remedy);
}

struct error *metadata_identify(struct cursor start, enum container *container, bool *swap)
{
	static const char *const signatures[] = { "PERFILE2", "2ELIFREP", "PERFFILE", "ELIFFREP" };
	struct cursor in = start;
	const uint8_t *magic = cursor_take(&in, 8);
	uint64_t size = cursor_u64(&in);
	bool is_signed = false;
	array_each(signature, signatures)
		is_signed |= !in.overrun && memcmp(magic, *signature, 8) == 0;
	if (!is_signed)
		return not_a_recording(start);
	/* The old signature reads the same in both byte orders, so the header's size decides. */
	*swap = size > UINT32_MAX;
	if (*swap)
		size = __builtin_bswap64(size);
	*container = size == PIPE_HEADER_SIZE ? CONTAINER_PIPE : CONTAINER_FILE;
	if (size == PIPE_HEADER_SIZE || size == OLD_FILE_HEADER_SIZE ||
	    (size >= FILE_HEADER_SIZE && size <= 4 * KIB))
		return NULL;
	return error_hint(error_new("bad header at offset 8: no perf.data header is %" PRIu64
				    " bytes long",
				    size),
			  "the file is damaged; copy or record it again");
}

static uint8_t reverse_bits(uint8_t byte)
{
	uint8_t reversed = 0;
	for (int bit = 0; bit < 8; bit++)
		reversed |= (uint8_t)((byte >> bit & 1) << (7 - bit));
	return reversed;
}

static void swap_attr(struct perf_event_attr *attr)
{
	/* The width of each field in turn; 'f' is the word of flags. */
	static const char widths[] = "448888f4488884484224488";
	uint8_t *field = (uint8_t *)attr;
	for (const char *width = widths; *width && field < (uint8_t *)(attr + 1); width++) {
		const size_t size = *width == 'f' ? 8 : (size_t)(*width - '0');
		uint8_t old[8];
		memcpy(old, field, size);
		for (size_t i = 0; i < size; i++)
			*field++ = *width == 'f' ? reverse_bits(old[i]) : old[size - 1 - i];
	}
	if (attr->precise_ip == 1 || attr->precise_ip == 2)
		attr->precise_ip ^= 3;
}

static bool add_event(struct recording *recording, struct cursor stored, struct cursor ids)
{
	struct perf_event_attr attr = { 0 };
	if (stored.overrun || ids.overrun || cursor_left(&stored) < PERF_ATTR_SIZE_VER0 ||
	    recording->events.len >= MOST_EVENTS)
		return false;
	memcpy(&attr, stored.at, MIN(cursor_left(&stored), sizeof(attr)));
	if (stored.swap)
		swap_attr(&attr);
	struct event *event = recording_add_event(recording, &attr);
	while (cursor_left(&ids) >= 8)
		recording_add_id(recording, event, cursor_u64(&ids));
	return true;
}

static struct cursor read_section(struct cursor *in, struct cursor file)
{
	const uint64_t offset = cursor_u64(in), size = cursor_u64(in);
	struct cursor section = cursor_slice(file, offset, size);
	section.overrun |= in->overrun;
	return section;
}

/* Old recordings name their tracepoints in entries of an id and up to 64 characters. */
static void read_event_types(struct recording *recording, struct cursor in)
{
	while (cursor_left(&in) > 8) {
		const uint64_t id = cursor_u64(&in);
		AUTO(heap)
		char *name = cursor_copy_text(cursor_split(&in, MIN(cursor_left(&in), 64)));
		recording_name_tracepoint(recording, id, name);
	}
}

static bool has_bit(const uint64_t bitmap[4], unsigned bit)
{
	return bitmap[bit / 64] >> (bit % 64) & 1;
}

static void read_feature_bitmap(struct cursor in, uint64_t bitmap[4])
{
	for (size_t i = 0; i < 4; i++)
		bitmap[i] = cursor_u64(&in);
	/* The bitmap is made of longs. A 32-bit big-endian machine leaves the low features in the
	 * high half. */
	if (in.swap && !(uint32_t)bitmap[0])
		for (size_t i = 0; i < 4; i++)
			bitmap[i] = bitmap[i] << 32 | bitmap[i] >> 32;
}

static void read_features(struct recording *recording, struct cursor file, const uint64_t bitmap[4],
			  struct data_section *data, note_vec *notes)
{
	struct cursor table = file;
	cursor_take(&table, data->end);
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!has_bit(bitmap, feature))
			continue;
		const struct cursor section = read_section(&table, file);
		if (section.overrun)
			data->is_cut = true;
		else if (!feature_decode(recording, feature, section))
			note_add(notes, "bad-header",
				 "header section %u at offset %zu is damaged, and was skipped",
				 feature, (size_t)(section.at - file.at));
	}
}

static struct error *bad_header(size_t offset, const char *cause)
{
	return error_hint(error_new("bad header at offset %zu: %s", offset, cause),
			  "the file is cut or damaged; copy or record it again");
}

/* tprof repeats its features as records in front of the data, where only an unfinished file needs
 * them. */
static bool has_preamble(struct cursor file, size_t start, size_t end)
{
	struct cursor gap = cursor_slice(file, start, end - start);
	return start < end && cursor_u32(&gap) == RECORD_FEATURE;
}

struct error *metadata_read_header(struct recording *recording, struct cursor file,
				   struct data_section *data, note_vec *notes)
{
	const size_t file_size = cursor_left(&file);
	struct cursor sizes = cursor_slice(file, 8, 8);
	struct cursor in =
		cursor_slice(file, PIPE_HEADER_SIZE, cursor_u64(&sizes) - PIPE_HEADER_SIZE);
	if (in.overrun)
		return bad_header(file_size, "the file ends inside its header");
	const uint64_t entry_size = cursor_u64(&in);
	struct cursor entries = read_section(&in, file);
	const uint64_t data_start = cursor_u64(&in), data_size = cursor_u64(&in);
	const struct cursor event_types = read_section(&in, file);
	uint64_t bitmap[4];
	read_feature_bitmap(in, bitmap);

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > 4 * KIB)
		return bad_header(16, "the size of an event's description is impossible");
	if (entries.overrun || cursor_left(&entries) < entry_size)
		return bad_header(24, entries.overrun ? "the list of events lies outside the file"
						      : "it lists no events");
	for (size_t id_bytes = 0; cursor_left(&entries) >= entry_size;) {
		const size_t offset = (size_t)(entries.at - file.at);
		const struct cursor attr = cursor_split(&entries, entry_size - SECTION_SIZE);
		const struct cursor ids = read_section(&entries, file);
		id_bytes += cursor_left(&ids);
		if (id_bytes > file_size || !add_event(recording, attr, ids))
			return bad_header(offset, recording->events.len >= MOST_EVENTS
							  ? "it lists more than 65,536 events"
							  : "an event's ids lie outside the file");
	}
	if (data_start < OLD_FILE_HEADER_SIZE)
		return bad_header(40, "the data would start inside the header");

	const size_t start = MIN(data_start, file_size),
		     entries_end = (size_t)(entries.end - file.at);
	const bool is_tprof = has_preamble(file, entries_end, start);
	*data = (struct data_section){ .start = start, .end = file_size };
	data->is_cut = data_start > file_size || data_size > file_size - start;
	data->is_unfinished = is_tprof ? !bitmap[0] : data_size == 0;
	if (!data->is_cut && !data->is_unfinished) {
		data->end = start + data_size;
		read_features(recording, file, bitmap, data, notes);
	}
	if (is_tprof && (data->is_cut || data->is_unfinished))
		data->start = entries_end;
	recording->is_directory |= has_bit(bitmap, FEATURE_DIR_FORMAT);
	read_event_types(recording, event_types);
	return NULL;
}

void metadata_set_tracing_data(struct recording *recording, struct cursor data)
{
	recording->tracing_data.len = 0;
	buf_add(&recording->tracing_data, data.at, cursor_left(&data));
	tracing_data_name_events(recording);
}

static struct error *read_attr_record(struct recording *recording, const struct record *record)
{
	struct cursor in = record->body, size_field = cursor_slice(in, 4, 4);
	const uint32_t size = cursor_u32(&size_field);
	const struct cursor attr = cursor_split(&in, size ? size : PERF_ATTR_SIZE_VER0);
	if (add_event(recording, attr, in))
		return NULL;
	return record_malformed(record, recording->events.len >= MOST_EVENTS
						? "there are more than 65,536 events"
						: "the event's description has an impossible size");
}

static void read_event_update(struct recording *recording, struct cursor in)
{
	const uint64_t type = cursor_u64(&in);
	struct event *event = recording_event_by_id(recording, cursor_u64(&in));
	AUTO(heap) char *text = cursor_copy_text(in);
	if (type == EVENT_UPDATE_NAME && event)
		event_rename(event, text);
	else if (type >= EXTRA_TAG && type < EXTRA_TAG + EXTRA_COUNT)
		buf_str(&recording->extras[type - EXTRA_TAG], text);
}

static void read_simpleperf_ids(struct recording *recording, struct cursor in)
{
	for (cursor_take(&in, 8); cursor_left(&in) >= 16;) {
		const uint64_t index = cursor_u64(&in), id = cursor_u64(&in);
		if (index < recording->events.len)
			recording_add_id(recording, recording->events.at[index], id);
	}
}

struct error *metadata_read_record(struct recording *recording, const struct record *record)
{
	struct cursor in = record->body;
	switch (record->type) {
	case RECORD_ATTR:
		return read_attr_record(recording, record);
	case RECORD_EVENT_TYPE:
		read_event_types(recording, in);
		break;
	case RECORD_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA: {
		const uint32_t size = cursor_u32(&in);
		metadata_set_tracing_data(recording, cursor_split(&in, size));
		break;
	}
	case RECORD_BUILD_ID:
		in.at -= RECORD_HEADER_SIZE;
		feature_decode(recording, FEATURE_BUILD_ID, in);
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(recording, in);
		break;
	case RECORD_FEATURE: {
		const uint64_t feature = cursor_u64(&in);
		feature_decode(recording, feature, in);
		break;
	}
	case RECORD_SIMPLEPERF_EVENT_ID:
		read_simpleperf_ids(recording, in);
		break;
	default:
		break;
	}
	return NULL;
}
