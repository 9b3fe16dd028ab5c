/* Makes up the records that would have told of what was already running, from /proc. */
#pragma once

#include "perfdata/record.h"

struct synthesis {
	byte_buf *out;
	const struct perf_event_attr *attr; /* it also says which mappings are wanted */
	struct origin origin;		    /* for every record */
};

/* The kernel's code and modules, unless their addresses are hidden. */
void synthesize_kernel(const struct synthesis *job);
void synthesize_process(const struct synthesis *job, int pid);
void synthesize_all_processes(const struct synthesis *job);
