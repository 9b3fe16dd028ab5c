/* What to record, and how. */
#pragma once

#include "events/target.h"
#include "health/judge.h"
#include "symbol/options.h"

enum stack_mode { STACKS_UNWIND, STACKS_FRAME_POINTER, STACKS_RAW, STACKS_NONE };
enum build_id_mode { BUILD_IDS_CACHE, BUILD_IDS_NO_CACHE, BUILD_IDS_SKIP };

struct stack_options {
	enum stack_mode mode;
	uint32_t size; /* bytes to copy, or for frame pointers the most frames; 0 picks the usual */
};

struct record_options {
	const char *output;	   /* "-" is standard output */
	char *const *command;	   /* NULL when there is none */
	char *const *command_line; /* tprof's own, for the header */
	struct target target;
	str_vec events;
	str_vec thread_names; /* patterns; if there are any, only those threads' samples are kept */
	const char *filter;   /* for the last of them */
	uint64_t frequency,
		period; /* both 0 picks the usual; frequency UINT64_MAX is the most allowed */
	struct stack_options stacks;
	bool samples_addresses, records_waits;
	size_t ring_size; /* 0 picks one to suit the rate */
	enum build_id_mode build_ids;
	uint64_t cache_cap; /* bytes, or 0 */
	uint32_t compression_level;
	int64_t delay_ms; /* -1 waits for an enable command */
	uint64_t duration_ns;
	const char *control;
	struct symbol_options symbols;
	const struct health_limits *limits;
	bool wants_summary;
};

/* "unwind", "dwarf" or "fp", each with an optional ",SIZE", or "none". */
MUST_USE struct error *stack_options_parse(const char *text, struct stack_options *stacks);
/* Pages, or bytes with a B, K, M or G. */
MUST_USE struct error *ring_size_parse(const char *text, size_t *size);
/* Samples a second, or "max". */
MUST_USE struct error *frequency_parse(const char *text, uint64_t *frequency);
