/* The constants of perf.data that the kernel's header lacks. */
#pragma once

#include <linux/perf_event.h>

#include "base/common.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

enum {
	PIPE_HEADER_SIZE = 16,
	OLD_FILE_HEADER_SIZE = 72, /* before there were features */
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	RECORD_HEADER_SIZE = 8,
	LARGEST_RECORD = 65528,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

enum record_type {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_SIMPLEPERF_SPLIT = 32772,
	RECORD_SIMPLEPERF_SPLIT_END = 32773,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
	RECORD_LAST_PLAUSIBLE_TYPE = 65535,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESC = 8,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_GROUP_DESC = 17,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCK_ID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_BITS = 256,
};

enum { EVENT_UPDATE_NAME = 2 };

/*
 * What tprof adds to a recording travels as lines of text in EVENT_UPDATE records, whose type is
 * EXTRA_TAG plus one of these. perf skips update types that it does not know.
 */
#define EXTRA_TAG UINT64_C(0x7470726f66000000) /* "tprof" */
enum extra {
	EXTRA_UNWOUND, /* callchains were unwound, and the cut ones say so (see stack_end.h) */
	EXTRA_KERNEL_SYMBOLS, /* ADDRESS SIZE NAME, for each kernel function that was hit */
	EXTRA_WORKLOAD,	      /* the pid of the command that the recorder started */
	EXTRA_HEALTH,	      /* a window of evidence on each line */
	EXTRA_HEALTH_OUTCOME, /* EVIDENCE STATUS, then PID SECONDS NAME for each culprit that /proc
				 showed */
	EXTRA_COUNT,
};
