/*
 * Puts records in time order. A recording is made of runs that are each in order already, one for
 * each CPU and round, so this queues and merges the runs and keeps nothing for each record.
 */
#pragma once

#include "perfdata/input.h"
#include "perfdata/record.h"

struct run {
	uint64_t time; /* of the record at `at` */
	uint64_t sequence;
	const uint8_t *at, *end;
	struct block *block;
};

struct order {
	const struct recording *recording;
	VEC(struct run) heap;
	struct run open; /* the run that is still growing, if it has a block */
	uint64_t sequence, last_time, newest_time, previous_round_time;
	uint64_t safe_time; /* nothing earlier is still to come */
	size_t queued_bytes;
	VEC(struct block *) spent;
};

/* `record` lies in `block`, which the queue holds on to. */
void order_add(struct order *order, struct block *block, const struct record *record);
/* A record is at most one round late, so this frees those up to the end of the round before. */
void order_end_round(struct order *order);
void order_end_input(struct order *order);
/* The next record that is safe to hand on. It stays valid until order_release(). */
bool order_take(struct order *order, struct record *record);
void order_release(struct order *order);
void order_cleanup(struct order *order);
