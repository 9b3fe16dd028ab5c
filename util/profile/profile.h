/*
 * Named, weighted stacks: the model behind every view. It keeps nothing of the recordings that
 * went into it, so it can hold several.
 */
#pragma once

#include "base/intern.h"
#include "profile/session.h"

/* Strings are ids in the profile's pool. */

struct function {
	uint32_t name, dso;
	uint32_t line; /* "file:number" with DETAIL_LINES, which splits a function by line */
};

/* What tells samples apart besides their stacks. Fields that were not asked for are 0. */
struct context {
	uint32_t event, comm, trace;
	int32_t pid, tid, cpu;
};

struct entry {
	uint32_t context;
	uint32_t leaf, callers; /* lists of functions, innermost first */
	uint64_t samples, period;
};

/* One sample. Its time counts from its recording's first. */
struct moment {
	uint64_t time, period;
	uint32_t entry;
};

struct profile_event {
	uint32_t name;
	uint32_t view; /* the first event that differs from this one only by core type */
	bool counts_time;
	uint64_t lost;
	uint64_t all_samples, all_period; /* before filtering by thread or function */
};

enum detail {
	DETAIL_PID = 1 << 0,
	DETAIL_TID = 1 << 1,
	DETAIL_CPU = 1 << 2,
	DETAIL_TRACE = 1 << 3,
	DETAIL_CALLERS = 1 << 4,
	DETAIL_INLINES = 1 << 5,
	DETAIL_LINES = 1 << 6,
	DETAIL_TIMELINE = 1 << 7,
};

enum weight { WEIGHT_PERIOD, WEIGHT_SAMPLES };

struct profile {
	struct pool strings;
	VEC(struct profile_event) events;
	VEC(struct function) functions;
	struct idmap function_by_name, view_by_name;
	struct pool lists, contexts;
	VEC(struct entry) entries;
	struct idmap entry_by_key;
	VEC(struct moment) timeline; /* with DETAIL_TIMELINE */
	uint32_t truncated; /* the function that stands for the missing root of a cut stack */
	enum weight weight;
	note_vec notes;
};

void profile_init(struct profile *profile, enum weight weight);
void profile_cleanup(struct profile *profile);
/* Reads the session and adds its samples. `details` is a set of enum detail. */
MUST_USE struct error *profile_add_session(struct profile *profile, struct session *session,
					   unsigned details);

uint32_t profile_add_function(struct profile *profile, struct function function);

uint32_t profile_add_event(struct profile *profile, const struct event *event);
uint32_t profile_add_entry(struct profile *profile, struct entry entry);
/* The event that `name` picks, or else the first with samples. NO_ID when there are no events. */
MUST_USE struct error *profile_pick_event(const struct profile *profile, const char *name,
					  uint32_t *event);

static inline const char *profile_string(const struct profile *profile, uint32_t id)
{
	return pool_str(&profile->strings, id);
}

static inline const char *function_name(const struct profile *profile, uint32_t function)
{
	return profile_string(profile, profile->functions.at[function].name);
}

static inline const char *function_dso(const struct profile *profile, uint32_t function)
{
	return profile_string(profile, profile->functions.at[function].dso);
}

static inline const struct context *entry_context(const struct profile *profile,
						  const struct entry *entry)
{
	return profile->contexts.items.at[entry->context].bytes;
}

static inline uint64_t weigh(const struct profile *profile, uint64_t samples, uint64_t period)
{
	return profile->weight == WEIGHT_SAMPLES ? samples : period;
}

static inline uint64_t entry_weight(const struct profile *profile, const struct entry *entry)
{
	return weigh(profile, entry->samples, entry->period);
}

/* An entry's functions, innermost first. The first `own` were sampled: any inlined ones, then the
 * real one. */
struct stack {
	const uint32_t *leaf, *callers;
	uint32_t own, depth;
};

static inline struct stack entry_stack(const struct profile *profile, const struct entry *entry)
{
	const struct interned *leaf = &profile->lists.items.at[entry->leaf],
			      *callers = &profile->lists.items.at[entry->callers];
	return (struct stack){ leaf->bytes, callers->bytes, (uint32_t)(leaf->size / 4),
			       (uint32_t)((leaf->size + callers->size) / 4) };
}

static inline uint32_t stack_function(const struct stack *stack, uint32_t level)
{
	return level < stack->own ? stack->leaf[level] : stack->callers[level - stack->own];
}

/* The part of a profile that a view shows. */
struct selection {
	const struct profile *profile;
	uint32_t event;
	bool joins_core_types;
	const struct filter *filter; /* only its functions apply here; may be NULL */
	bool has_thread;	     /* then only `tid` is shown */
	int32_t tid;
};

bool selection_has_event(const struct selection *selection, uint32_t event);
bool selection_has_function(const struct selection *selection, uint32_t function);
/* By its event, its thread and its sampled function. */
bool selection_has_entry(const struct selection *selection, const struct entry *entry);
/* The totals of the selected events, under their common name. Free the name. */
struct profile_event selection_event(const struct selection *selection, char **name);
