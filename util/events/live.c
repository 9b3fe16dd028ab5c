#include "events/live.h"

#include <stdatomic.h>

#include "base/crew.h"
#include "base/process.h"

struct live {
	struct duty duty;
	struct record_handler filter;
	struct record_handler *handler;
	struct capture *capture;
	struct sweeper sweeper;
	struct crew *crew;
	struct backlog *backlog;
	atomic_size_t volume;
	_Atomic(struct error *) error;
	atomic_bool is_reading; /* whoever sets it may use the reader and take from the backlog */
	struct reader *reader;
	byte_buf preface;
	/* Fresh memory would cost more in page faults than filling it does. */
	VEC(struct block *) blocks;
};

static struct error *pass_record(struct record_handler *filter, const struct record *record)
{
	struct live *live = container_of(filter, struct live, filter);
	return capture_is_repeat(live->capture, record)
		       ? NULL
		       : live->handler->record(live->handler, record);
}

static struct error *pass_pause(struct record_handler *filter)
{
	struct live *live = container_of(filter, struct live, filter);
	return live->handler->pause(live->handler);
}

static struct sweep sweep(struct live *live, const struct turn *turn)
{
	const struct sweep sweep =
		sweep_rings(&live->sweeper, turn->source == ON_THE_CLOCK ? 0 : turn->source,
			    turn->scratch, live->backlog);
	live->volume += sweep.bytes;
	return sweep;
}

static struct block *unused_block(struct live *live)
{
	vec_each(block, &live->blocks)
		if ((*block)->users == 1)
			return *block;
	vec_push(&live->blocks, block_adopt(NULL, 0, 0));
	return *vec_last(&live->blocks);
}

static void read_sweep(struct live *live)
{
	if (live->error)
		return;
	struct block *block = unused_block(live);
	byte_buf records = { (char *)block->data, 0, block->capacity };
	buf_add(&records, live->preface.at, live->preface.len);
	vec_free(&live->preface);
	const bool ends_round = backlog_take(live->backlog, &records);
	*block = (struct block){ .data = (uint8_t *)records.at,
				 .size = records.len,
				 .capacity = records.cap,
				 .users = 2 };
	live->error = reader_feed(live->reader, block, ends_round, &live->filter);
}

static bool has_work(const struct live *live)
{
	return !live->error && backlog_is_ready(live->backlog);
}

static void take_turn(struct duty *duty, const struct turn *turn)
{
	struct live *live = container_of(duty, struct live, duty);
	const struct rings *rings = live->sweeper.rings;
	/* A ring signals by what it was given, even if that has been swept since. */
	if (turn->source != ON_THE_CLOCK &&
	    ring_unread_bytes(rings->by_cpu.at[turn->source]) < rings->size / 8)
		return;
	/* Records wait one round for stragglers. New code cannot: its file may be about to go. */
	if (sweep(live, turn).has_new_code)
		sweep(live, turn);
	/* In a crowd, a long turn would lose the CPU while it keeps the others from reading. */
	for (size_t left = turn->is_crowded ? 2 : SIZE_MAX;
	     left && has_work(live) && !atomic_exchange(&live->is_reading, true); left--) {
		read_sweep(live);
		live->is_reading = false;
	}
}

static size_t backlog_size(const struct rings *rings)
{
	size_t size = 4 * MIB;
	while (size < MAX(256 * MIB, 2 * rings_total_size(rings)) &&
	       size <= address_space_limit() / 16)
		size *= 2;
	return size;
}

struct live *live_create(void)
{
	struct live *live = NEW(struct live);
	*live = (struct live){ .duty = { .take_turn = take_turn, .scratch_size = JOINED_SIZE },
			       .filter = { pass_record, pass_pause },
			       .is_reading = true,
			       .reader = reader_for_feeding() };
	return live;
}

void live_destroy(struct live *live)
{
	reader_close(live->reader);
	backlog_cleanup(&live->backlog);
	vec_free(&live->duty.fds);
	vec_free(&live->preface);
	vec_each(block, &live->blocks)
		block_release(*block);
	vec_free(&live->blocks);
	error_free(live->error);
	free(live);
}

struct recording *live_recording(struct live *live)
{
	return reader_recording(live->reader);
}

void live_begin_reading(struct live *live, byte_buf *preface)
{
	if (preface) {
		live->preface = *preface;
		*preface = (byte_buf){ 0 };
	}
	live->is_reading = false;
}

struct error *live_start(struct live *live, struct capture *capture, uint64_t interval_ns,
			 struct record_handler *handler)
{
	live->handler = handler;
	live->capture = capture;
	live->sweeper = capture_sweeper(capture);
	live->backlog = backlog_create(backlog_size(live->sweeper.rings));
	live->duty.known_rivals = capture_thread_count(capture);
	/*
	 * Each thread that ends wakes whoever listens to a ring, so a clock is cheaper if it will
	 * do. In a crowd it will not: every thread's next sample can be due at once.
	 */
	const uint64_t safe_ns = sweep_deadline_ns(&live->sweeper) / 2;
	const bool clock_will_do = safe_ns >= 8 * NS_PER_MS;
	live->duty.listens_only_in_crowd = clock_will_do;
	live->duty.interval_ns = clock_will_do ? MIN(interval_ns, safe_ns) : interval_ns;
	vec_each(ring, &live->sweeper.rings->by_cpu)
		vec_push(&live->duty.fds, *ring ? ring_fd(*ring) : -1);
	return crew_start(&live->duty, &live->crew);
}

size_t live_take_volume(struct live *live)
{
	return atomic_exchange(&live->volume, 0);
}

bool live_has_failed(const struct live *live)
{
	return live->error != NULL;
}

struct error *live_finish(struct live *live)
{
	AUTO(heap) uint8_t *scratch = must_malloc(JOINED_SIZE);
	crew_cleanup(&live->crew);
	for (bool is_whole = false; !is_whole && !live->error;) {
		is_whole = sweep(live, &(struct turn){ .source = ON_THE_CLOCK, .scratch = scratch })
				   .is_whole;
		while (has_work(live))
			read_sweep(live);
	}
	return live->error ? atomic_exchange(&live->error, NULL)
			   : reader_run(live->reader, &live->filter);
}
