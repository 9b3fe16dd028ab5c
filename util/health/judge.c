#include "health/judge.h"

#include <math.h>

const struct cause_info causes[CAUSE_COUNT] = {
	[CAUSE_CONTENTION] = { "cpu-contention", "other processes took its CPUs" },
	[CAUSE_QUOTA] = { "cpu-quota", "a CPU quota held it back" },
	[CAUSE_IO] = { "io", "storage was slow" },
	[CAUSE_MEMORY] = { "memory", "memory was short" },
	[CAUSE_STEAL] = { "steal", "the hypervisor took its CPUs" },
	[CAUSE_PAUSED] = { "paused", "it was paused" },
};
const char *const verdict_names[] = { "healthy", "starved", "unknown" };

/* A window that loses this much of itself belongs to a stall. */
static const double stall_share = 0.3;
/* What the same I/O would cost on a good disk. */
static const double quick_request_seconds = 0.0001, quick_bytes_per_second = 1e9;

static double seconds(int64_t ns)
{
	return (double)ns / 1e9;
}

static double clamp(double value, double least, double most)
{
	return fmax(least, fmin(value, most));
}

/* The part of `value` that is left after paying off earlier shortfalls, of which it remembers
 * `memory`. */
static double settle(double *carry, double value, double memory)
{
	value += *carry;
	*carry = clamp(value, -memory, 0);
	return fmax(value, 0);
}

void judge_init(struct judge *judge, const struct health_limits *limits)
{
	*judge = (struct judge){ .limits = limits, .slot_seconds = 0.001 };
}

void worst_stalls_offer(struct worst_stalls *worst, const struct stall *stall)
{
	size_t at = MIN(worst->count, WORST_STALLS - 1);
	if (worst->count == WORST_STALLS && worst->all[at].lost >= stall->lost)
		return;
	for (; at && worst->all[at - 1].lost < stall->lost; at--)
		worst->all[at] = worst->all[at - 1];
	worst->all[at] = *stall;
	worst->count = MIN(worst->count + 1, WORST_STALLS);
}

/* How many CPUs the job would keep busy while it is active, given the chance. */
static double parallelism(const struct window_numbers *is)
{
	return clamp(is->active > 0 ? (double)is->demand / (double)is->active : 1, 1,
		     fmax((double)is->cpus, 1));
}

/* A quota that is as large as expected is only the size of the machine. `explained` is unmet
 * demand, in CPU time. */
static double lost_to_quota(struct judge *judge, const struct window_numbers *is, double deficit,
			    double *explained)
{
	const double quota =
		is->quota_millicpus > 0 ? (double)is->quota_millicpus / 1000 : INFINITY;
	if (isfinite(quota))
		judge->quota_cpus = judge->quota_cpus > 0 ? fmin(judge->quota_cpus, quota) : quota;
	/* A command that puts itself under a quota needs a moment to do so. */
	if (isfinite(quota) || is->start >= WINDOW_NS)
		judge->largest_quota = fmax(judge->largest_quota, quota);
	const double throttled = seconds(is->throttled) + judge->throttled_carry;
	*explained = fmin(deficit, throttled);
	judge->throttled_carry = fmin(throttled - *explained, 0.2);
	if (throttled <= 0)
		return 0;
	const double wanted = parallelism(is),
		     due = fmin(wanted, fmax(judge->largest_quota, judge->limits->expect_cpus));
	/* Where the window would have ended, had the quota been what is due. */
	const double excess = (seconds(is->ran) + *explained) / wanted - seconds(is->ran) / due;
	return settle(&judge->quota_carry, excess, 0.3);
}

static void add_cpu_losses(struct judge *judge, const struct window_numbers *is,
			   double lost[CAUSE_COUNT])
{
	const double wanted = parallelism(is), ran = seconds(is->ran);
	const double foreign =
		settle(&judge->foreign_carry, seconds(is->foreign), 0.1 * (double)is->cpus);
	const double stolen =
		seconds(is->steal) * (ran > 0 ? ran / (ran + foreign) : is->active > 0);
	const double sampled =
		settle(&judge->deficit_carry, seconds(is->demand) - ran, 0.1 * wanted);
	const double deficit = fmax(fmax(sampled - stolen, 0), seconds(is->preempted));
	double throttled = 0;
	lost[CAUSE_STEAL] = fmin(stolen / wanted, seconds(is->active));
	lost[CAUSE_QUOTA] = lost_to_quota(judge, is, deficit, &throttled);
	const double contended =
		fmin(deficit - throttled,
		     fmin(foreign, fmax(seconds(is->wait_bound), seconds(is->preempted)))) /
		wanted;
	lost[CAUSE_CONTENTION] = !is->is_traced	 ? contended
				 : throttled > 0 ? fmin(seconds(is->contended), contended)
						 : seconds(is->contended);
	/* Runnable, with nothing running, for no reason that can be seen. */
	const double idle = fmin(seconds(is->active) - ran, seconds(is->wait_bound)) -
			    lost[CAUSE_CONTENTION] - lost[CAUSE_STEAL] - throttled;
	judge->unexplained_wait += settle(&judge->idle_carry, idle, 0.5);
}

/* The share of the disk's work that was the job's. Journals and metadata multiply what it writes
 * itself. */
static double own_share_of_disk(struct judge *judge, const struct window_numbers *is)
{
	const double busy_bytes_per_second = 10e6;
	judge->unwritten_bytes += (double)is->own_bytes;
	const double own = fmin(judge->unwritten_bytes, (double)is->disk_bytes);
	judge->unwritten_bytes -= own;
	return (double)is->disk_bytes - 8 * own > busy_bytes_per_second * seconds(is->length)
		       ? own / (double)is->disk_bytes
		       : 1;
}

static bool is_at_disk_limit(const struct window_numbers *is)
{
	const double half = seconds(is->length) / 2;
	return (is->limit_bytes_per_second > 0 &&
		(double)MAX(is->disk_bytes, is->own_bytes) >=
			half * (double)is->limit_bytes_per_second) ||
	       (is->limit_requests_per_second > 0 &&
		(double)is->disk_requests >= half * (double)is->limit_requests_per_second);
}

static double lost_to_disk(struct judge *judge, const struct window_numbers *is, double blocked)
{
	const struct health_limits *limits = judge->limits;
	const double requests = (double)is->disk_requests * own_share_of_disk(judge, is),
		     bytes = (double)is->own_bytes;
	blocked = fmin(blocked, seconds(is->blocked_bound));
	if (is->lacks_disk_counters) {
		judge->unexplained_block += blocked;
		return 0;
	}
	/* Writes are waited for long after they are made, so the time that a sound disk needs is
	 * saved up. */
	judge->disk_allowance += requests * (double)limits->disk_latency_ns / 1e9 +
				 bytes / (double)limits->disk_bytes_per_second - blocked;
	const bool is_slow = judge->disk_allowance < 0 || is_at_disk_limit(is);
	judge->disk_allowance = clamp(
		judge->disk_allowance, 0,
		is_slow ? 0 : 2 + judge->unwritten_bytes / (double)limits->disk_bytes_per_second);
	return is_slow ? fmax(blocked - requests * quick_request_seconds -
				      bytes / quick_bytes_per_second,
			      0)
		       : 0;
}

/* Reading back what was just evicted, and reclaiming to make room for it, are both the price of too
 * little memory. */
static double lost_to_memory(const struct window_numbers *is)
{
	const double unproductive =
		seconds(is->blocked) + seconds(is->ran_in_kernel) / parallelism(is);
	const double refaulted =
		is->is_reclaiming && is->own_read_bytes > 0
			? fmin((double)is->refault_bytes / (double)is->own_read_bytes, 1)
			: 0;
	return fmax(fmin(seconds(is->memory_stall), unproductive), refaulted * unproductive);
}

static void end_stall(struct judge *judge)
{
	if (judge->current.lost >= 0.005)
		worst_stalls_offer(&judge->stalls, &judge->current);
	judge->current.lost = 0;
}

static enum cause largest(const double lost[CAUSE_COUNT])
{
	enum cause worst = 0;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		worst = lost[cause] > lost[worst] ? cause : worst;
	return worst;
}

static double sum_of(const double lost[CAUSE_COUNT])
{
	double total = 0;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		total += lost[cause];
	return total;
}

static void follow_stall(struct judge *judge, const struct window *window,
			 const double lost[CAUSE_COUNT])
{
	struct stall *stall = &judge->current;
	const double total = sum_of(lost);
	if (total < stall_share * seconds(window->is.length) || total <= 0) {
		end_stall(judge);
		return;
	}
	if (stall->lost <= 0)
		*stall = (struct stall){ .start = seconds(window->is.start) };
	if (total > stall->lost / 4) {
		stall->cause = largest(lost);
		stall->tid = (int32_t)window->is.tid;
		COPY_TEXT(stall->comm, window->comm);
		COPY_TEXT(stall->detail, stall->cause == CAUSE_IO || stall->cause == CAUSE_MEMORY
						 ? window->function
						 : "");
	}
	stall->length += seconds(window->is.length);
	stall->lost += total;
	judge->longest_stall = fmax(judge->longest_stall, stall->lost);
}

static void add_to_timeline(struct judge *judge, double start, double end,
			    const double lost[CAUSE_COUNT])
{
	while (end > judge->slot_seconds * TIMELINE_SLOTS) {
		judge->slot_seconds *= 2;
		for (size_t slot = 0; slot < TIMELINE_SLOTS; slot++)
			for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
				judge->timeline[slot][cause] =
					2 * slot < TIMELINE_SLOTS
						? judge->timeline[2 * slot][cause] +
							  judge->timeline[2 * slot + 1][cause]
						: 0;
	}
	for (size_t slot = (size_t)(start / judge->slot_seconds);
	     slot < TIMELINE_SLOTS && (double)slot * judge->slot_seconds < end; slot++) {
		const double overlap = fmin(end, (double)(slot + 1) * judge->slot_seconds) -
				       fmax(start, (double)slot * judge->slot_seconds);
		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			judge->timeline[slot][cause] += lost[cause] * overlap / (end - start);
	}
}

double judge_add(struct judge *judge, const struct window *window)
{
	const struct window_numbers *is = &window->is;
	const double start = seconds(is->start), length = seconds(is->length);
	double lost[CAUSE_COUNT] = { [CAUSE_PAUSED] = seconds(is->paused) };
	if (length <= 0)
		return 0;
	add_cpu_losses(judge, is, lost);
	lost[CAUSE_MEMORY] = lost_to_memory(is);
	lost[CAUSE_IO] =
		lost_to_disk(judge, is, fmax(seconds(is->blocked) - lost[CAUSE_MEMORY], 0));
	/* The causes overlap, and a window cannot lose more than itself. Tracepoints report a
	 * little late. */
	const double scale =
		fmin((is->is_traced ? 1.1 : 1) * length / fmax(sum_of(lost), 1e-12), 1);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		lost[cause] = fmax(lost[cause], 0) * scale;
		judge->lost[cause] += lost[cause];
	}
	judge->wall = fmax(judge->wall, start + length);
	judge->lacks_cpu_counters |= is->lacks_cpu_counters && !is->is_traced;
	follow_stall(judge, window, lost);
	add_to_timeline(judge, start, start + length, lost);
	return lost[CAUSE_CONTENTION];
}

void judge_finish(struct judge *judge)
{
	end_stall(judge);
}

double judge_lost(const struct judge *judge)
{
	return fmin(sum_of(judge->lost), judge->wall);
}

enum cause judge_worst_cause(const struct judge *judge)
{
	return largest(judge->lost);
}

static bool is_too_much(const struct judge *judge, double lost)
{
	return lost > (double)judge->limits->min_lost_ns / 1e9 &&
	       100 * lost > judge->limits->max_lost_percent * judge->wall;
}

bool judge_is_certain(const struct judge *judge)
{
	return judge->limits->max_stall_ns &&
	       judge->longest_stall > (double)judge->limits->max_stall_ns / 1e9;
}

const char *judge_doubt(const struct judge *judge)
{
	if (judge->lacks_cpu_counters)
		return "this system does not show how its CPUs were used";
	if (!is_too_much(judge,
			 judge_lost(judge) + judge->unexplained_wait + judge->unexplained_block))
		return NULL;
	if (judge->unexplained_wait > judge->unexplained_block)
		return "it waited for a CPU while none seemed busy, as under a quota that cannot "
		       "be seen from here";
	return "it was blocked for long, and there are no disk counters to tell why";
}

enum verdict judge_verdict(const struct judge *judge)
{
	if (judge_is_certain(judge) || is_too_much(judge, judge_lost(judge)))
		return VERDICT_STARVED;
	return judge_doubt(judge) ? VERDICT_UNKNOWN : VERDICT_HEALTHY;
}
