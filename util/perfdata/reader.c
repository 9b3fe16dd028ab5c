/* Scans a reader's sources into the time order, and hands the records on. */
#include <ctype.h>

#include "perfdata/reader_private.h"

/* How much is handed on between pauses. A large record counts for less, or too few would share out
 * the cores. */
#define BATCH_BYTES (2 * MIB)
#define LARGE_RECORD (2 * KIB)
/* Past this much waiting for its turn, mapped input is dropped from memory until then. */
#define RESIDENT_BYTES (64 * MIB)
#define DEFERRED_LOOKAHEAD (256 * MIB)
#define LARGEST_TRACING_DATA (256 * MIB)

static bool is_text(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (!isprint(bytes[i]) && !isspace(bytes[i]))
			return false;
	return true;
}

/* Steps over bytes that follow a record without being counted in its size. */
static struct error *take_payload(struct reader *reader, struct input *input, uint64_t size,
				  byte_buf *copy)
{
	while (size) {
		TRY(input_want(input, 1));
		const size_t step = MIN(size, input_available(input));
		if (!step) {
			reader->is_cut = true;
			break;
		}
		if (copy)
			buf_add(copy, input_bytes(input), step);
		input->position += step;
		reader->scanned_bytes += step;
		size -= step;
	}
	return NULL;
}

static struct error *read_tracing_data(struct reader *reader, struct input *input,
				       const struct record *record)
{
	struct cursor in = record->body;
	const uint32_t size = cursor_u32(&in);
	/* simpleperf keeps the data inside the record. */
	if (cursor_left(&in) > 4)
		return metadata_read_record(&reader->recording, record);
	if (size > LARGEST_TRACING_DATA)
		return record_malformed(record,
					"it announces more than 256 MiB of tracepoint formats");
	AUTO(vec) byte_buf data = { 0 };
	TRY(take_payload(reader, input, size, &data));
	metadata_set_tracing_data(&reader->recording, cursor_over(data.at, data.len, false));
	return NULL;
}

static struct error *start_unpacking(struct source *source, const struct input *from,
				     const struct record *record)
{
	struct cursor piece = record->body;
	if (from == source->unpacked)
		return record_malformed(record, "compressed data holds more compressed data");
	if (record->type == RECORD_COMPRESSED2)
		piece = cursor_split(&piece, cursor_u64(&piece));
	if (piece.overrun)
		return record_malformed(record, "its compressed data runs past its end");
	if (!source->unpacked)
		source->unpacked = input_from_zstd();
	input_zstd_feed(source->unpacked, piece, record->offset);
	return NULL;
}

/* simpleperf cuts a record that is too large for its 16-bit size into pieces. */
static struct error *join_split_record(struct reader *reader, uint64_t offset)
{
	struct record whole = { .offset = offset };
	whole.body = cursor_over(reader->split_record.at, reader->split_record.len,
				 reader->recording.swap);
	whole.type = cursor_u32(&whole.body);
	cursor_take(&whole.body, 4);
	reader->split_record.len = 0;
	return whole.body.overrun ? NULL : metadata_read_record(&reader->recording, &whole);
}

static struct error *scan_user_record(struct reader *reader, struct source *source,
				      struct input *input, const struct record *record)
{
	struct cursor in = record->body;
	switch (record->type) {
	case RECORD_FINISHED_ROUND:
		/* The files of a folder run side by side, so no round in one speaks for the rest.
		 */
		if (reader->sources.len == 1)
			order_end_round(&reader->order);
		return NULL;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return start_unpacking(source, input, record);
	case RECORD_AUXTRACE: {
		const uint64_t size = cursor_u64(&in);
		reader->undecoded_bytes += size;
		return take_payload(reader, input, size, NULL);
	}
	case RECORD_TRACING_DATA:
		return read_tracing_data(reader, input, record);
	case RECORD_SIMPLEPERF_SPLIT:
		buf_add(&reader->split_record, in.at, cursor_left(&in));
		return NULL;
	case RECORD_SIMPLEPERF_SPLIT_END:
		return join_split_record(reader, record->offset);
	default:
		return metadata_read_record(&reader->recording, record);
	}
}

static void remember_deferred(struct reader *reader, struct cursor in)
{
	const uint64_t cookie = cursor_u64(&in), entries = cursor_u64(&in);
	*idmap_entry(&reader->deferred_by_cookie, cookie, 0) = (uint32_t)reader->deferred.len;
	vec_push(&reader->deferred, cursor_split(&in, MIN(entries, LARGEST_RECORD) * 8));
}

static void forget_deferred(struct reader *reader, struct cursor in)
{
	idmap_remove(&reader->deferred_by_cookie, cursor_u64(&in), 0);
	if (!reader->deferred_by_cookie.count)
		reader->deferred.len = 0;
}

/* Handles bytes that cannot be a record's header. */
static struct error *scan_junk(struct reader *reader, struct source *source, struct input *input,
			       const struct record *record)
{
	const uint8_t *bytes = input_bytes(input);
	const bool is_message = reader->is_pipe && is_text(bytes, RECORD_HEADER_SIZE);
	if (!is_message && !reader->is_unfinished)
		return record_malformed(record, record->body.end < record->body.at
							? "its size is smaller than its header"
							: "no such type exists");
	if (is_message)
		note_add(&reader->notes, "trailing-text",
			 "the recording ends in text at offset %" PRIu64
			 ", probably the recorder's own messages",
			 record->offset);
	source->has_ended = true;
	return NULL;
}

/* Each header tells where the next is, so without a guess every one would wait for memory. */
static inline void prefetch_later_records(const uint8_t *record, size_t size)
{
	const uint8_t *ahead = record + MAX(8 * size, 4 * KIB);
	for (size_t offset = 0; offset < MIN(size, 512); offset += 64)
		prefetch(ahead + offset);
}

/* Scans up to the end of the block or the next record of a user type, whichever comes first. */
static struct error *scan_block(struct reader *reader, struct source *source, struct input *input,
				bool *wants_more)
{
	const bool swap = reader->recording.swap;
	const size_t start = input->position;
	struct record record = { 0 };
	*wants_more = true;
	while (*wants_more && input_available(input) >= RECORD_HEADER_SIZE) {
		const uint8_t *bytes = input_bytes(input);
		record = record_at(bytes, swap);
		const size_t size = (size_t)(record.body.end - bytes);
		if (size < RECORD_HEADER_SIZE || record.type > RECORD_LAST_PLAUSIBLE_TYPE) {
			*wants_more = false;
			record.offset = input_offset(input);
			return scan_junk(reader, source, input, &record);
		}
		if (size > input_available(input))
			break;
		prefetch_later_records(bytes, size);
		input->position += size;
		if (record.type >= RECORD_FIRST_USER_TYPE) {
			*wants_more = false;
			record.offset = block_offset_of(input->block, bytes);
		} else {
			if (record.type == RECORD_CALLCHAIN_DEFERRED)
				remember_deferred(reader, record.body);
			order_add(&reader->order, input->block, &record);
		}
	}
	if (input == source->input)
		reader->scanned_bytes += input->position - start;
	return *wants_more ? NULL : scan_user_record(reader, source, input, &record);
}

static bool has_ended(const struct reader *reader)
{
	return reader->current == reader->sources.len;
}

bool reader_has_more(const struct reader *reader)
{
	return !reader->is_pipe && (!has_ended(reader) || reader->order.queued_bytes);
}

static void end_source(struct reader *reader, const struct source *source)
{
	const size_t left = input_available(source->input);
	if (!source->has_ended &&
	    ((left && !(reader->is_pipe && is_text(input_bytes(source->input), left))) ||
	     (source->unpacked && input_available(source->unpacked))))
		reader->is_cut = true;
	reader->current++;
	if (has_ended(reader))
		order_end_input(&reader->order);
}

/* Scans what is at hand. `starved` is then the input that needs more, if any does. */
static struct error *scan(struct reader *reader, struct input **starved)
{
	struct source *source = &reader->sources.at[reader->current];
	bool wants_more = true;
	*starved = NULL;
	if (source->unpacked) {
		TRY(scan_block(reader, source, source->unpacked, &wants_more));
		if (wants_more && !source->unpacked->dry) {
			*starved = source->unpacked;
			return NULL;
		}
	}
	if (wants_more) {
		TRY(scan_block(reader, source, source->input, &wants_more));
		if (wants_more && !source->input->dry) {
			*starved = source->input;
			return NULL;
		}
	}
	if (wants_more || source->has_ended)
		end_source(reader, source);
	return NULL;
}

static struct error *refill(struct reader *reader, struct input *input)
{
	if (input->block && reader->order.queued_bytes > RESIDENT_BYTES)
		block_evict(input->block);
	return input->fill(input);
}

struct error *reader_deferred_chain(struct reader *reader, uint64_t cookie, struct cursor *chain)
{
	uint32_t index;
	while ((index = idmap_get(&reader->deferred_by_cookie, cookie, 0)) == NO_ID &&
	       !has_ended(reader) && reader->order.queued_bytes < DEFERRED_LOOKAHEAD) {
		struct input *starved;
		TRY(scan(reader, &starved));
		if (starved)
			TRY(refill(reader, starved));
	}
	*chain = index == NO_ID ? cursor_over(NULL, 0, false) : reader->deferred.at[index];
	return NULL;
}

static struct error *take_pause(struct reader *reader, struct record_handler *handler)
{
	if (handler->pause)
		TRY(handler->pause(handler));
	order_release(&reader->order);
	const uint64_t waiting = MIN(reader->order.queued_bytes, reader->scanned_bytes);
	progress_update(reader->progress, "Reading the recording", reader->scanned_bytes - waiting,
			reader->total_bytes);
	return NULL;
}

static struct error *hand_on(struct reader *reader, struct record_handler *handler,
			     size_t *since_pause)
{
	for (struct record record; order_take(&reader->order, &record);) {
		if (record.type == RECORD_CALLCHAIN_DEFERRED)
			forget_deferred(reader, record.body);
		else
			TRY(handler->record(handler, &record));
		const size_t size = RECORD_HEADER_SIZE + cursor_left(&record.body);
		*since_pause += size < LARGE_RECORD ? size : size / 4;
		if (*since_pause >= BATCH_BYTES) {
			TRY(take_pause(reader, handler));
			*since_pause = 0;
		}
	}
	return NULL;
}

static struct error *read_to_end(struct reader *reader, struct record_handler *handler)
{
	for (size_t since_pause = 0; !has_ended(reader);) {
		struct input *starved;
		TRY(scan(reader, &starved));
		const size_t position = reader->current;
		const uint64_t scanned = reader->scanned_bytes;
		TRY(hand_on(reader, handler, &since_pause));
		/* The handler may have read ahead for a deferred chain. */
		if (!starved || position != reader->current || scanned != reader->scanned_bytes ||
		    starved->dry)
			continue;
		if (starved->may_wait) {
			TRY(take_pause(reader, handler));
			since_pause = 0;
		}
		TRY(refill(reader, starved));
	}
	return take_pause(reader, handler);
}

static void add_closing_notes(struct reader *reader)
{
	if (reader->is_unfinished)
		note_add(&reader->notes, "unfinished",
			 "%s is unfinished: its recorder was killed, ran out of space or is still "
			 "running; this is what it holds so far",
			 reader->name);
	else if (reader->is_cut)
		note_add(&reader->notes, "cut",
			 "%s is cut short; this is what it holds up to the cut", reader->name);
	if (reader->undecoded_bytes) {
		note_add(&reader->notes, "not-decoded",
			 "stepped over %s of hardware trace (Intel PT, CoreSight or SPE), which "
			 "tprof does not decode",
			 human_size(reader->undecoded_bytes).text);
		note_hint(&reader->notes, "`perf inject --itrace` turns such a trace into samples");
	}
}

static struct error *with_name(const struct reader *reader, struct error *error)
{
	return !error || error->code ? error : error_context(error, "%s", reader->name);
}

static struct error *read_block(struct reader *reader, bool ends_round,
				struct record_handler *handler)
{
	for (struct input *starved = NULL; !starved && !has_ended(reader);)
		TRY(scan(reader, &starved));
	if (ends_round)
		order_end_round(&reader->order);
	TRY(hand_on(reader, handler, &(size_t){ 0 }));
	return take_pause(reader, handler);
}

struct error *reader_feed(struct reader *reader, struct block *block, bool ends_round,
			  struct record_handler *handler)
{
	input_switch_block(reader->sources.at[0].input, block);
	return with_name(reader, read_block(reader, ends_round, handler));
}

struct error *reader_run(struct reader *reader, struct record_handler *handler)
{
	struct error *error = read_to_end(reader, handler);
	progress_end(reader->progress);
	if (error)
		return with_name(reader, error);
	add_closing_notes(reader);
	return NULL;
}
