/* A profile's entries, summed by the sort keys. */
#pragma once

#include "profile/profile.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_CPU,
	SORT_SRCLINE,
	SORT_TRACE,
	SORT_KEY_COUNT
};

struct sort_key_info {
	const char *name, *alias, *heading;
	bool is_number;
	unsigned detail; /* what the profile must keep for it */
};
extern const struct sort_key_info sort_keys[SORT_KEY_COUNT];

struct sort_order {
	enum sort_key keys[SORT_KEY_COUNT];
	size_t count;
};

MUST_USE struct error *sort_order_parse(const char *text, struct sort_order *order);
bool sort_order_has(const struct sort_order *order, enum sort_key key);
unsigned sort_order_details(const struct sort_order *order);

/* Where a row's function stands in one entry's stack. With recursion, at several levels. */
struct occurrence {
	uint32_t entry;
	uint32_t innermost, outermost;
};

struct row {
	uint32_t values[SORT_KEY_COUNT]; /* a number, or a string in the profile */
	uint64_t samples, period;
	uint64_t children_samples, children_period; /* its own, and those of all that it calls */
	VEC(struct occurrence) occurrences;
	uint32_t last_entry;
};

struct rows_options {
	struct sort_order order;
	bool has_children, keeps_occurrences;
	bool is_relative;     /* percentages are of what the filters let through, not of all */
	double percent_limit; /* lighter rows are dropped */
};

struct rows {
	const struct selection *selection;
	const struct rows_options *options;
	VEC(struct row) all; /* heaviest first */
	char *event_name;
	struct profile_event event;
	uint64_t samples, period; /* that the filters let through */
	uint64_t whole;		  /* the weight that is 100% */
};

/* Borrows its arguments. */
void rows_build(struct rows *rows, const struct selection *selection,
		const struct rows_options *options);
void rows_cleanup(struct rows *rows);

static inline uint64_t row_self(const struct rows *rows, const struct row *row)
{
	return weigh(rows->selection->profile, row->samples, row->period);
}

/* What rows are ranked by: with children, the total. */
static inline uint64_t row_weight(const struct rows *rows, const struct row *row)
{
	return weigh(rows->selection->profile, row->children_samples, row->children_period);
}
