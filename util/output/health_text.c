#include <math.h>

#include "base/text.h"
#include "output/columns.h"
#include "output/health.h"

size_t rank_causes(const struct judge *judge, enum cause ranked[CAUSE_COUNT])
{
	size_t count = 0;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (judge->lost[cause] < 0.001)
			continue;
		size_t at = count++;
		for (; at && judge->lost[ranked[at - 1]] < judge->lost[cause]; at--)
			ranked[at] = ranked[at - 1];
		ranked[at] = cause;
	}
	return count;
}

static struct short_text in_words(double seconds)
{
	return human_time((uint64_t)(fmin(fmax(seconds, 0), 1e9) * 1e9));
}

static void write_verdict(const struct assessment *assessment, byte_buf *out)
{
	const struct judge *judge = &assessment->judge;
	const double lost = judge_lost(judge),
		     percent = judge->wall > 0 ? 100 * lost / judge->wall : 0;
	switch (assessment_verdict(assessment)) {
	case VERDICT_STARVED:
		buf_printf(out,
			   "starved: the runner cost the command %s of its %s (%.0f%%), mostly "
			   "because %s.",
			   in_words(lost).text, in_words(judge->wall).text, percent,
			   causes[judge_worst_cause(judge)].description);
		buf_str(out, assessment->was_aborted ? " It was stopped." : "");
		break;
	case VERDICT_HEALTHY:
		if (lost < 0.001)
			buf_printf(out, "healthy: the runner cost the command nothing in its %s.",
				   in_words(judge->wall).text);
		else
			buf_printf(out,
				   "healthy: the runner cost the command %s of its %s (%.0f%%), "
				   "which is within the limits.",
				   in_words(lost).text, in_words(judge->wall).text, percent);
		break;
	case VERDICT_UNKNOWN:
		buf_printf(out, "unknown: %s.", assessment_doubt(assessment));
		break;
	}
	buf_printf(out, " Evidence: %s.\n", evidence_names[assessment->evidence]);
}

static void describe_culprits(const struct assessment *assessment, enum cause cause, byte_buf *text)
{
	enum { MOST_NAMED = 3 };
	if (cause == CAUSE_IO && assessment->disk[0])
		buf_printf(text, "disk %s", assessment->disk);
	if (cause == CAUSE_QUOTA)
		buf_printf(text, "%.3g CPUs", assessment->judge.quota_cpus);
	for (size_t i = 0;
	     cause == CAUSE_CONTENTION && i < MIN(assessment->culprits.all.len, MOST_NAMED); i++) {
		const struct culprit *culprit = &assessment->culprits.all.at[i];
		buf_printf(text, "%s%s", i ? ", " : "", culprit->comm);
		if (culprit->pid)
			buf_printf(text, " (pid %d)", culprit->pid);
	}
}

static void write_causes(const struct assessment *assessment, byte_buf *out)
{
	AUTO(columns) struct columns *columns = columns_create();
	enum cause ranked[CAUSE_COUNT];
	columns_add(columns, "     Lost", ALIGN_RIGHT);
	columns_add(columns, "Cause", ALIGN_LEFT);
	columns_add(columns, "Culprits", ALIGN_LEFT);
	for (size_t i = 0, count = rank_causes(&assessment->judge, ranked); i < count; i++) {
		AUTO(vec) byte_buf culprits = { 0 };
		describe_culprits(assessment, ranked[i], &culprits);
		columns_text(columns, in_words(assessment->judge.lost[ranked[i]]).text);
		columns_text(columns, causes[ranked[i]].kind);
		columns_text(columns, buf_cstr(&culprits));
	}
	buf_char(out, '\n');
	columns_print(columns, out);
}

static void write_stalls(const struct worst_stalls *stalls, byte_buf *out)
{
	enum { MOST_SHOWN = 4 };
	AUTO(columns) struct columns *columns = columns_create();
	if (!stalls->count)
		return;
	columns_add(columns, "    Stall", ALIGN_RIGHT);
	columns_add(columns, "At", ALIGN_RIGHT);
	columns_add(columns, "Thread", ALIGN_LEFT);
	columns_add(columns, "Cause", ALIGN_LEFT);
	for (size_t i = 0; i < MIN(stalls->count, MOST_SHOWN); i++) {
		const struct stall *stall = &stalls->all[i];
		columns_text(columns, in_words(stall->lost).text);
		columns_printf(columns, "%.2f s", fmax(stall->start, 0));
		columns_printf(columns, stall->tid ? "%s (%d)" : "all", stall->comm, stall->tid);
		columns_printf(columns, "%s%s%s", causes[stall->cause].kind,
			       !stall->detail[0]		  ? ""
			       : stall->cause == CAUSE_CONTENTION ? ", behind "
								  : ", in ",
			       stall->detail);
	}
	buf_char(out, '\n');
	columns_print(columns, out);
}

static void write_timeline(const struct judge *judge, byte_buf *out)
{
	enum { WIDTH = 60 };
	enum cause ranked[CAUSE_COUNT];
	buf_char(out, '\n');
	for (size_t i = 0, count = rank_causes(judge, ranked);
	     i < count && judge->lost[ranked[i]] >= judge_lost(judge) / 20; i++) {
		buf_printf(out, "%16s |", causes[ranked[i]].kind);
		for (int column = 0; column < WIDTH; column++) {
			const size_t slot = (size_t)((column + 0.5) * judge->wall / WIDTH /
						     judge->slot_seconds);
			const double share =
				judge->timeline[MIN(slot, TIMELINE_SLOTS - 1)][ranked[i]] /
				judge->slot_seconds;
			buf_char(out, share < 0.05   ? ' '
				      : share < 0.25 ? '.'
				      : share < 0.6  ? '+'
						     : '#');
		}
		buf_str(out, "|\n");
	}
	buf_printf(out, "%16s 0%*s\n", "", WIDTH + 1, in_words(judge->wall).text);
}

void write_health_text(const struct assessment *assessment, byte_buf *out)
{
	const struct judge *judge = &assessment->judge;
	write_verdict(assessment, out);
	/* A quiet run deserves one line. */
	if (assessment_verdict(assessment) != VERDICT_STARVED &&
	    judge_lost(judge) < fmax(judge->wall / 20, 0.05))
		return;
	write_causes(assessment, out);
	write_stalls(&assessment->stalls, out);
	write_timeline(judge, out);
}
