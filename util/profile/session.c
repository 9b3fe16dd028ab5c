#include "profile/session.h"

#include "unwind/unwinder.h"

static const char *name_kernel_address(struct kernel_namer *namer, uint64_t address,
				       uint64_t *start)
{
	struct session *session = container_of(namer, struct session, kernel_namer);
	const struct mapping *mapping = space_find(session->machine.kernel, address);
	struct resolution found;
	resolver_find(session->resolver,
		      session->machine.binaries
			      .at[mapping ? mapping->binary : session->machine.kernel_binary],
		      address, &found);
	*start = address - found.offset;
	return found.symbol;
}

struct error *session_open(const char *path, const struct session_options *options,
			   struct session **result)
{
	struct reader *reader;
	TRY(reader_open(path, options->progress, &reader));
	struct session *session = *result = NEW(struct session);
	session->options = options;
	session->reader = reader;
	session->recording = reader_recording(reader);
	machine_init(&session->machine);
	session->resolver =
		resolver_create(session->recording, &session->machine, &options->symbols);
	session->tracepoints = tracepoints_create(session->recording);
	session->kernel_namer.name_at = name_kernel_address;
	tracepoints_use_namer(session->tracepoints, &session->kernel_namer);
	session->stacks.keeps_unmapped = options->keeps_unmapped_callers;
	session->team = team_create(options->threads);
	session->sampled.start = UINT64_MAX;
	return NULL;
}

void session_close(struct session *session)
{
	team_destroy(session->team);
	stacks_cleanup(&session->stacks);
	tracepoints_destroy(session->tracepoints);
	resolver_destroy(session->resolver);
	machine_cleanup(&session->machine);
	reader_close(session->reader);
	vec_free(&session->totals);
	notes_cleanup(&session->notes);
	free(session);
}

uint64_t session_lost(const struct session *session, const struct event *event)
{
	/* Recent recorders count again, for each event, what the rings reported as they went. */
	bool has_exact_counts = false;
	vec_each(totals, &session->totals)
		has_exact_counts |= totals->lost_samples > 0;
	if (event->index >= session->totals.len)
		return 0;
	return has_exact_counts ? session->totals.at[event->index].lost_samples
				: session->totals.at[event->index].lost_in_ring;
}

bool session_wants_callers(const struct session *session, const struct event *event)
{
	return !session->options->skips_callers &&
	       !(session->options->skips_unwinding && event_needs_unwinding(event));
}
