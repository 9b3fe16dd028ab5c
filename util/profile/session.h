/* One recording being analysed: it follows the machine, unwinds, and hands on samples with interned
 * stacks. */
#pragma once

#include "base/parallel.h"
#include "perfdata/reader.h"
#include "perfdata/tracepoints.h"
#include "profile/filter.h"
#include "profile/stacks.h"
#include "symbol/resolver.h"

struct session_options {
	struct symbol_options symbols;
	const struct filter *filter; /* only its moments and threads apply here; may be NULL */
	struct progress *progress;
	size_t threads; /* 0: one for each CPU */
	bool skips_callers;
	bool skips_unwinding; /* raw stacks then count as no stacks */
	bool keeps_unmapped_callers;
};

struct event_totals {
	uint64_t samples, period; /* in the chosen time and CPUs, on any thread */
	uint64_t lost_in_ring, lost_samples;
};

struct session {
	const struct session_options *options;
	struct reader *reader;
	struct recording *recording;
	struct machine machine;
	struct resolver *resolver;
	struct tracepoints *tracepoints;
	struct kernel_namer kernel_namer;
	struct stacks stacks;
	struct team *team;
	VEC(struct event_totals) totals;
	struct time_range sampled; /* the first and last sample, whatever the filter */
	uint64_t sample_count;
	note_vec notes;
};

struct placed_sample {
	const struct sample *sample;
	uint32_t comm;		/* in the machine's strings */
	uint32_t leaf, callers; /* in the session's stacks */
};

enum { MOST_SAMPLES_AT_ONCE = 32 };

/* Embed this, and recover the outer struct with container_of(). */
struct sample_handler {
	void (*samples)(struct sample_handler *handler, const struct placed_sample *placed,
			size_t count);
	/* Called after each batch, and before waiting for input. May be NULL. */
	struct error *(*pause)(struct sample_handler *handler);
};

/* Borrows `options`. */
MUST_USE struct error *session_open(const char *path, const struct session_options *options,
				    struct session **result);
void session_close(struct session *session);
DEFINE_AUTO(session, struct session, session_close)

/* Reads the whole recording, once. `handler` may be NULL. */
MUST_USE struct error *session_run(struct session *session, struct sample_handler *handler);
bool session_wants_callers(const struct session *session, const struct event *event);
uint64_t session_lost(const struct session *session, const struct event *event);

static inline const struct binary *session_binary_at(const struct session *session,
						     uint32_t location)
{
	return session->machine.binaries.at[session->stacks.locations.at[location].binary];
}
