/* The queue between the rings and the reader, with threads that overlap and stall. */
#include "events/backlog.h"

#include <sched.h>

#include "base/idmap.h"
#include "base/parallel.h"
#include "tests/unit/unit.h"

static struct parcel reserve(struct backlog *backlog, const char *text)
{
	struct parcel parcel;
	assert_true(backlog_reserve(backlog, strlen(text), &parcel));
	buf_str(&parcel.records, text);
	return parcel;
}

static void assert_takes(struct backlog *backlog, const char *text, bool ends_round)
{
	AUTO(vec) byte_buf taken = { 0 };
	assert_int_equal(backlog_take(backlog, &taken), ends_round);
	assert_string_equal(buf_cstr(&taken), text);
}

TEST(a_round_waits_for_a_stalled_sweep_and_needs_a_fresh_one)
{
	AUTO(backlog) struct backlog *backlog = backlog_create(MIB);
	const uint64_t slow_began = backlog_begin_sweep(backlog);
	const struct parcel slow = reserve(backlog, "slow ");
	const uint64_t quick_began = backlog_begin_sweep(backlog);
	const struct parcel quick = reserve(backlog, "quick");
	backlog_deliver(backlog, &quick);
	backlog_end_sweep(backlog, quick_began);
	assert_false(backlog_is_ready(backlog));
	assert_takes(backlog, "", false);

	backlog_deliver(backlog, &slow);
	backlog_end_sweep(backlog, slow_began);
	backlog_end_sweep(backlog, backlog_begin_sweep(backlog));
	assert_takes(backlog, "slow quick", true);
	assert_takes(backlog, "", false);
	assert_takes(backlog, "", true);
	assert_false(backlog_is_ready(backlog));
}

TEST(a_full_backlog_refuses_until_something_is_taken)
{
	AUTO(backlog) struct backlog *backlog = backlog_create(MIB);
	AUTO(vec) byte_buf taken = { 0 };
	for (int lap = 0; lap < 3; lap++) {
		size_t count = 0;
		for (struct parcel parcel; backlog_reserve(backlog, 63 * KIB, &parcel); count++)
			backlog_deliver(backlog, &parcel);
		assert_int_equal(count, 16);
		assert_false(backlog_has_room(backlog, 64 * KIB));
		backlog_take(backlog, &taken);
		assert_true(backlog_has_room(backlog, 64 * MIB));
	}
}

enum { WRITERS = 4, PARCELS = 3000 };

struct writer {
	struct task task;
	struct backlog *backlog;
	uint32_t number;
};

/* Each word of a parcel holds who wrote it, which of theirs it is, and its length. */
static void write_parcels(struct task *task)
{
	const struct writer *writer = container_of(task, struct writer, task);
	uint64_t seed = writer->number;
	for (uint32_t i = 0; i < PARCELS; i++) {
		const uint32_t words = 1 + (uint32_t)random_below(&seed, i % 8 ? 50 : 4000);
		const uint64_t began = backlog_begin_sweep(writer->backlog);
		struct parcel parcel;
		while (!backlog_reserve(writer->backlog, 8 * (size_t)words, &parcel))
			sched_yield();
		for (uint32_t word = 0; word < words; word++)
			buf_u64(&parcel.records, pair_of(i * WRITERS + writer->number, words));
		backlog_deliver(writer->backlog, &parcel);
		backlog_end_sweep(writer->backlog, began);
		if (random_below(&seed, 16) == 0)
			sched_yield();
	}
}

TEST(every_parcel_arrives_once_whole_and_in_its_writers_order)
{
	AUTO(backlog) struct backlog *backlog = backlog_create(MIB);
	AUTO(vec) byte_buf taken = { 0 };
	struct writer writers[WRITERS];
	uint32_t next[WRITERS] = { 0 };
	for (uint32_t i = 0; i < WRITERS; i++) {
		writers[i] = (struct writer){ { .run = write_parcels }, backlog, i };
		assert_int_equal(task_start(&writers[i].task), 0);
	}
	for (size_t left = (size_t)WRITERS * PARCELS; left; taken.len = 0) {
		if (!backlog_is_ready(backlog))
			sched_yield();
		backlog_take(backlog, &taken);
		const uint64_t *words = (const uint64_t *)taken.at;
		for (size_t at = 0; at < taken.len / 8; at += (uint32_t)words[at], left--) {
			const uint32_t name = (uint32_t)(words[at] >> 32);
			assert_int_equal(name / WRITERS, next[name % WRITERS]++);
			assert_memory_equal(words + at, words + at + 1,
					    8 * ((size_t)(uint32_t)words[at] - 1));
		}
	}
	array_each(writer, writers)
		task_join(&writer->task);
}

RUN_TESTS(CASE(a_round_waits_for_a_stalled_sweep_and_needs_a_fresh_one),
	  CASE(a_full_backlog_refuses_until_something_is_taken),
	  CASE(every_parcel_arrives_once_whole_and_in_its_writers_order))
