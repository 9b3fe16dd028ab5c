#include "perfdata/order.h"

static bool earlier(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void close_open_run(struct order *order)
{
	if (!order->open.block)
		return;
	vec_push(&order->heap, order->open);
	struct run *heap = order->heap.at;
	size_t at = order->heap.len - 1;
	for (; at && earlier(&order->open, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = order->open;
	order->open.block = NULL;
}

static void sink_top(struct order *order)
{
	struct run *heap = order->heap.at;
	for (size_t at = 0, child; (child = 2 * at + 1) < order->heap.len; at = child) {
		child += child + 1 < order->heap.len && earlier(&heap[child + 1], &heap[child]);
		if (!earlier(&heap[child], &heap[at]))
			return;
		const struct run lower = heap[at];
		heap[at] = heap[child];
		heap[child] = lower;
	}
}

void order_add(struct order *order, struct block *block, const struct record *record)
{
	const uint8_t *start = record->body.at - RECORD_HEADER_SIZE;
	uint64_t time = record_time(order->recording, record);
	/* A record with no time keeps its place behind the one before it. */
	if (time == NO_TIME)
		time = order->last_time;
	if (order->open.block != block || order->open.end != start || time < order->last_time) {
		close_open_run(order);
		order->open = (struct run){ time, order->sequence++, start, start, block };
		block->users++;
	}
	order->open.end = record->body.end;
	order->last_time = time;
	order->newest_time = MAX(order->newest_time, time);
	order->queued_bytes += (size_t)(record->body.end - start);
}

void order_end_round(struct order *order)
{
	order->safe_time = order->previous_round_time;
	order->previous_round_time = order->newest_time;
}

void order_end_input(struct order *order)
{
	order->safe_time = UINT64_MAX;
}

bool order_take(struct order *order, struct record *record)
{
	close_open_run(order);
	if (!order->heap.len || order->heap.at[0].time > order->safe_time)
		return false;
	struct run *top = &order->heap.at[0];
	const bool swap = order->recording->swap;
	*record = record_at(top->at, swap);
	record->time = top->time;
	record->offset = block_offset_of(top->block, top->at);
	order->queued_bytes -= (size_t)(record->body.end - top->at);
	top->at = record->body.end;
	for (size_t offset = 0; offset < 192; offset += 64)
		prefetch(top->at + KIB + offset);
	if (top->at < top->end) {
		const struct record next = record_at(top->at, swap);
		const uint64_t time = record_time(order->recording, &next);
		if (time != NO_TIME)
			top->time = time;
	} else {
		vec_push(&order->spent, top->block);
		*top = order->heap.at[--order->heap.len];
	}
	sink_top(order);
	return true;
}

void order_release(struct order *order)
{
	vec_each(block, &order->spent)
		block_release(*block);
	order->spent.len = 0;
}

void order_cleanup(struct order *order)
{
	close_open_run(order);
	order_release(order);
	vec_each(run, &order->heap)
		block_release(run->block);
	vec_free(&order->heap);
	vec_free(&order->spent);
}
