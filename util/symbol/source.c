#include "symbol/source.h"

DEFINE_ORDER(by_start, struct span)
{
	return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->index, a->index);
}

void spans_sort(span_vec *spans)
{
	vec_sort(spans, by_start);
}

uint32_t spans_find(const span_vec *spans, uint64_t address)
{
	enum { NESTING_REACH = 16 };
	const size_t low = vec_count_up_to(spans, start, address);
	for (size_t back = 1; back <= MIN(low, NESTING_REACH); back++)
		if (address < spans->at[low - back].end)
			return spans->at[low - back].index;
	return NO_ID;
}
