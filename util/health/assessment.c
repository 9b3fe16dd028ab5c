#include "health/assessment.h"

const char *const evidence_names[] = { "auto", "tracepoints", "switches", "procfs", NULL };

static void add_culprits(struct culprits *to, const struct culprits *from)
{
	vec_each(culprit, &from->all)
		culprits_add(to, culprit->pid, culprit->comm, culprit->lost);
}

static void settle_culprits(struct assessment *assessment)
{
	enum { MOST_SHOWN = 10 };
	struct culprits *culprits = &assessment->culprits;
	double total = 0;
	vec_each(culprit, &culprits->all)
		total += culprit->lost;
	culprits_rank(culprits, MOST_SHOWN);
	while (culprits->all.len && (total <= 0 || vec_last(&culprits->all)->lost < total / 100))
		culprits->all.len--;
	vec_each(culprit, &culprits->all)
		culprit->lost *= assessment->judge.lost[CAUSE_CONTENTION] / total;
}

void assessment_complete(struct assessment *assessment, const struct sched *sched,
			 const struct culprits *seen_in_proc)
{
	const struct judge *judge = &assessment->judge;
	assessment->stalls = judge->stalls;
	if (seen_in_proc)
		add_culprits(&assessment->culprits, seen_in_proc);
	if (sched) {
		add_culprits(&assessment->culprits, &sched->culprits);
		vec_append(&assessment->threads, sched->ended.at, sched->ended.len);
		for (size_t i = 0; i < sched->stalls.count &&
				   judge->lost[CAUSE_CONTENTION] > judge->lost[CAUSE_QUOTA];
		     i++)
			worst_stalls_offer(&assessment->stalls, &sched->stalls.all[i]);
	}
	settle_culprits(assessment);
	if (judge->quota_cpus > 0)
		note_add(&assessment->notes, "cpu-quota", "a cgroup limits it to %.3g CPU%s%s",
			 judge->quota_cpus, judge->quota_cpus == 1 ? "" : "s",
			 judge->quota_cpus >= judge->limits->expect_cpus
				 ? ", which counts as the size of the machine"
				 : "");
}

void assessment_cleanup(struct assessment *assessment)
{
	culprits_cleanup(&assessment->culprits);
	vec_free(&assessment->threads);
	notes_cleanup(&assessment->notes);
}

const char *assessment_doubt(const struct assessment *assessment)
{
	return assessment->doubt ? assessment->doubt : judge_doubt(&assessment->judge);
}

enum verdict assessment_verdict(const struct assessment *assessment)
{
	const enum verdict verdict = judge_verdict(&assessment->judge);
	return verdict == VERDICT_HEALTHY && assessment->doubt ? VERDICT_UNKNOWN : verdict;
}
