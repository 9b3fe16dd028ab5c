/* Whatever the writer is given, the reader gives back, in time order. */
#include <sys/mman.h>

#include "base/file.h"
#include "base/hash.h"
#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "tests/unit/unit.h"

struct checker {
	struct record_handler handler;
	const struct recording *recording;
	uint64_t count, digest, last_time;
};

/* Of the fields that the sample's event has. Summed, it does not depend on order. */
static uint64_t digest_of(const struct sample *sample)
{
	const struct event *event = sample->event;
	const uint64_t fields[] = {
		event->index,
		sample->origin.time,
		sample->ip,
		(uint64_t)sample->origin.tid,
		event_has(event, PERF_SAMPLE_CPU) ? (uint64_t)sample->origin.cpu : 0,
		event_has(event, PERF_SAMPLE_PERIOD) ? sample->period : 0,
		event_has(event, PERF_SAMPLE_ADDR) ? sample->address : 0,
		event_has(event, PERF_SAMPLE_CALLCHAIN)
			? XXH3_64bits(sample->chain.at, cursor_left(&sample->chain))
			: 0,
		event_has(event, PERF_SAMPLE_RAW)
			? XXH3_64bits(sample->raw.at, cursor_left(&sample->raw))
			: 0,
		event_has(event, PERF_SAMPLE_STACK_USER)
			? XXH3_64bits(sample->stack.at, cursor_left(&sample->stack))
			: 0
	};
	return XXH3_64bits(fields, sizeof(fields));
}

static struct error *check_record(struct record_handler *handler, const struct record *record)
{
	struct checker *checker = container_of(handler, struct checker, handler);
	struct sample sample;
	TRY(sample_decode(record_event(checker->recording, record), record, &sample));
	assert_true(sample.origin.time >= checker->last_time);
	checker->last_time = sample.origin.time;
	checker->digest += digest_of(&sample);
	checker->count++;
	return NULL;
}

static void add_events(struct recording *recording, uint64_t *seed)
{
	static const uint64_t optional[] = { PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD,
					     PERF_SAMPLE_ADDR, PERF_SAMPLE_CALLCHAIN,
					     PERF_SAMPLE_RAW,  PERF_SAMPLE_STACK_USER,
					     PERF_SAMPLE_ID };
	for (uint64_t count = 1 + random_below(seed, 4); count; count--) {
		struct perf_event_attr attr = { .size = sizeof(attr),
						.sample_id_all = true,
						.sample_type = PERF_SAMPLE_IDENTIFIER |
							       PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							       PERF_SAMPLE_TIME };
		array_each(field, optional)
			attr.sample_type |= random_below(seed, 2) * *field;
		struct event *event = recording_add_event(recording, &attr);
		AUTO(heap) char *name = must_asprintf("event %" PRIu64, random_below(seed, 1000));
		event_rename(event, name);
		recording_add_id(recording, event, 1000 + event->index);
	}
}

static void write_rounds(struct writer *writer, const struct recording *recording, uint64_t *seed,
			 struct checker *written)
{
	static uint8_t noise[64 * KIB];
	array_each(byte, noise)
		*byte = (uint8_t)random_below(seed, 256);
	for (uint64_t round = 0; round < 8; round++) {
		for (int32_t cpu = 0; cpu < 3; cpu++) {
			/* Each CPU's records are in order, and may reach back into the round
			 * before. */
			uint64_t time = round * 1000 + random_below(seed, 500);
			for (uint64_t count = 1 + random_below(seed, 40); count;
			     count--, written->count++) {
				const struct event *event =
					recording->events
						.at[random_below(seed, recording->events.len)];
				time += random_below(seed, 12);
				const struct sample sample = {
					.event = event,
					.origin = { 1, (int32_t)random_below(seed, 99), cpu, time,
						    event->ids.at[0] },
					.ip = *seed,
					.address = ~*seed,
					.period = random_below(seed, 1 << 30),
					.chain = cursor_over(noise + 8, 8 * random_below(seed, 200),
							     false),
					.raw = cursor_over(noise + 5,
							   4 + 8 * random_below(seed, 20), false),
					.has_stack = true,
					.stack = cursor_over(noise + random_below(seed, 999),
							     random_below(seed, 30000), false)
				};
				sample_encode(writer_records(writer), &event->attr, &sample);
				written->digest += digest_of(&sample);
			}
		}
		round_encode(writer_records(writer));
		if (random_below(seed, 2))
			assert_ok(writer_flush(writer));
	}
}

static void round_trip(uint64_t seed)
{
	AUTO(recording)
	struct recording recording = { .compression_level = (uint32_t)random_below(&seed, 2) };
	AUTO(fd) int fd = memfd_create("recording", MFD_CLOEXEC);
	AUTO(heap) char *path = must_asprintf("/proc/self/fd/%d", fd);
	AUTO(writer) struct writer *writer = NULL;
	AUTO(reader) struct reader *reader = NULL;
	struct checker written = { 0 }, read = { .handler = { check_record, NULL } };
	add_events(&recording, &seed);
	recording_describe_host(&recording);
	assert_ok(writer_start(fd, random_below(&seed, 2) ? CONTAINER_FILE : CONTAINER_PIPE,
			       &recording, &writer));
	write_rounds(writer, &recording, &seed, &written);
	/* Some are left as a killed recorder would leave them. */
	assert_ok(random_below(&seed, 3) ? writer_finish(writer) : writer_flush(writer));

	assert_ok(reader_open(path, NULL, &reader));
	read.recording = reader_recording(reader);
	assert_ok(reader_run(reader, &read.handler));
	assert_int_equal(read.count, written.count);
	assert_int_equal(read.digest, written.digest);
	assert_true(recording_is_from_here(read.recording));
	assert_int_equal(read.recording->events.len, recording.events.len);
	for (size_t i = 0; i < recording.events.len; i++)
		assert_string_equal(read.recording->events.at[i]->name,
				    recording.events.at[i]->name);
}

TEST(random_recordings_come_back_whole)
{
	for (uint64_t seed = 1; seed <= 60; seed++)
		round_trip(seed);
}

RUN_TESTS(CASE(random_recordings_come_back_whole))
