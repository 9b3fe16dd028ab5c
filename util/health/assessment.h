/* All that is known about one run, ready to be shown. */
#pragma once

#include "health/sched.h"

enum evidence_kind { EVIDENCE_AUTO, EVIDENCE_TRACEPOINTS, EVIDENCE_SWITCHES, EVIDENCE_PROCFS };
/* Ends with NULL. */
extern const char *const evidence_names[];

struct assessment {
	struct judge judge;
	enum evidence_kind evidence;
	const char *doubt; /* a reason, beyond the judge's own, for not calling it healthy */
	bool has_status, was_aborted;
	int status;
	struct culprits culprits; /* their losses add up to that of contention */
	struct worst_stalls stalls;
	VEC(struct sched_thread) threads;
	char disk[32];
	note_vec notes;
};

/* Draws the judge's and the model's findings together. Either source may be NULL. */
void assessment_complete(struct assessment *assessment, const struct sched *sched,
			 const struct culprits *seen_in_proc);
void assessment_cleanup(struct assessment *assessment);
enum verdict assessment_verdict(const struct assessment *assessment);
const char *assessment_doubt(const struct assessment *assessment);
