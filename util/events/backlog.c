#include "events/backlog.h"

#include <stdatomic.h>

/*
 * A place counts bytes round a circle. To stay in warm memory, an empty backlog starts again at the
 * first byte, in a new era: places of different eras differ in their top bits.
 */
#define ERA (UINT64_C(1) << 48)
#define WARM_BYTES (256 * KIB)
enum { GRAIN = 256 };

struct label {
	size_t room, used;
	bool ends_sweep;
	uint64_t began;
};

struct backlog {
	size_t size;
	char *bytes;		   /* a parcel that starts near the end goes on past it */
	atomic_bool *is_delivered; /* by grain */
	_Atomic uint64_t reserved, taken;
	uint64_t round_end;
};

size_t backlog_largest_parcel(const struct backlog *backlog)
{
	return backlog->size / 16;
}

struct backlog *backlog_create(size_t size)
{
	struct backlog *backlog = NEW(struct backlog);
	backlog->size = size;
	backlog->bytes = must_malloc(size + backlog_largest_parcel(backlog));
	backlog->is_delivered = must_calloc(size / GRAIN, sizeof(atomic_bool));
	return backlog;
}

void backlog_destroy(struct backlog *backlog)
{
	free(backlog->bytes);
	free(backlog->is_delivered);
	free(backlog);
}

static struct label *label_at(const struct backlog *backlog, uint64_t place)
{
	return (struct label *)(backlog->bytes + (place & (backlog->size - 1)));
}

static atomic_bool *delivery_at(const struct backlog *backlog, uint64_t place)
{
	return &backlog->is_delivered[(place & (backlog->size - 1)) / GRAIN];
}

/* Also tells where the next parcel would go. */
static bool fits(const struct backlog *backlog, size_t room, uint64_t *place)
{
	const uint64_t taken = backlog->taken;
	*place = backlog->reserved;
	return MIN(*place - taken, *place % ERA) + room <= backlog->size;
}

bool backlog_has_room(const struct backlog *backlog, size_t size)
{
	return fits(backlog, MIN(size + size / 8, backlog->size / 2), &(uint64_t){ 0 });
}

bool backlog_reserve(struct backlog *backlog, size_t size, struct parcel *parcel)
{
	const size_t room = align_up(sizeof(struct label) + size, GRAIN);
	uint64_t place;
	do {
		if (!fits(backlog, room, &place))
			return false;
	} while (!atomic_compare_exchange_weak(&backlog->reserved, &place, place + room));
	struct label *label = label_at(backlog, place);
	*label = (struct label){ .room = room };
	*parcel = (struct parcel){ { (char *)(label + 1), 0, size }, place };
	return true;
}

void backlog_deliver(struct backlog *backlog, const struct parcel *parcel)
{
	label_at(backlog, parcel->place)->used = parcel->records.len;
	*delivery_at(backlog, parcel->place) = true;
}

uint64_t backlog_begin_sweep(const struct backlog *backlog)
{
	return backlog->reserved;
}

/* Whoever else got a ring's records had reserved first, so they come before this. */
void backlog_end_sweep(struct backlog *backlog, uint64_t began)
{
	struct parcel parcel;
	if (!backlog_reserve(backlog, 0, &parcel))
		return;
	struct label *label = label_at(backlog, parcel.place);
	label->ends_sweep = true;
	label->began = began;
	backlog_deliver(backlog, &parcel);
}

bool backlog_is_ready(const struct backlog *backlog)
{
	return *delivery_at(backlog, backlog->taken);
}

static void start_again_if_empty(struct backlog *backlog)
{
	uint64_t place = backlog->taken;
	const uint64_t next_era = place - place % ERA + ERA;
	if (place % ERA >= WARM_BYTES &&
	    atomic_compare_exchange_strong(&backlog->reserved, &place, next_era))
		backlog->taken = next_era;
}

bool backlog_take(struct backlog *backlog, byte_buf *records)
{
	struct label label = { 0 };
	while (!label.ends_sweep && backlog_is_ready(backlog)) {
		const struct label *stored = label_at(backlog, backlog->taken);
		label = *stored;
		buf_add(records, stored + 1, label.used);
		*delivery_at(backlog, backlog->taken) = false;
		backlog->taken += label.room;
	}
	const bool ends_round =
		label.ends_sweep && (int64_t)(label.began - backlog->round_end) >= 0;
	if (ends_round)
		backlog->round_end = backlog->taken;
	start_again_if_empty(backlog);
	return ends_round;
}
