#include "cmd/limits.h"

#define OPTIONS_STRUCT struct health_limits
const struct option limit_options[] = {
	OPT_GROUP("Limits"),
	OPT_PERCENT(0, "max-lost", max_lost_percent, "PERCENT",
		    "of the run that may be lost (default: 15)", .key = "health.max-lost"),
	OPT_DURATION(0, "min-lost", min_lost_ns, "TIME",
		     "a smaller loss never counts (default: 100ms)", .key = "health.min-lost"),
	OPT_DURATION(0, "max-stall", max_stall_ns, "TIME",
		     "that one bad stretch may lose (default: 3s; 0 is no limit)",
		     .key = "health.max-stall"),
	OPT_NUMBER(0, "expect-cpus", expect_cpus, "N", "a smaller CPU quota starves (default: 1)",
		   .key = "health.expect-cpus"),
	OPT_DURATION(0, "disk-latency", disk_latency_ns, "TIME",
		     "for a request on a sound disk (default: 5ms)", .key = "health.disk-latency"),
	OPT_INTEGER(0, "disk-speed", disk_bytes_per_second, "BYTES",
		    "a second on a sound disk (default: 25M)", .least = 1,
		    .key = "health.disk-speed"),
	OPT_LIST(0, "job", members, "NAMES",
		 "names or pids of other processes that belong to the job", .key = "health.job"),
	OPT_END,
};

struct error *limits_from_config(const struct config *config, struct health_limits *limits)
{
	AUTO(vec) option_vec options = { 0 };
	options_flatten(limit_options, &options);
	return apply_config(&options, config, limits);
}
