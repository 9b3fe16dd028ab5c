#include "perfdata/event_names.h"

#include <strings.h>

#include "base/buf.h"

enum { SPELLINGS = 5 };
/* The usual spelling comes first. */
typedef const char *const spellings[SPELLINGS];

static spellings hardware[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cycles", "cpu-cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "instructions" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "cache-references" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "cache-misses" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "branches", "branch-instructions" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "branch-misses" },
	[PERF_COUNT_HW_BUS_CYCLES] = { "bus-cycles" },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { "stalled-cycles-frontend",
						    "idle-cycles-frontend" },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { "stalled-cycles-backend",
						   "idle-cycles-backend" },
	[PERF_COUNT_HW_REF_CPU_CYCLES] = { "ref-cycles" },
};

static spellings software[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = { "cpu-clock" },
	[PERF_COUNT_SW_TASK_CLOCK] = { "task-clock" },
	[PERF_COUNT_SW_PAGE_FAULTS] = { "page-faults", "faults" },
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = { "context-switches", "cs" },
	[PERF_COUNT_SW_CPU_MIGRATIONS] = { "cpu-migrations", "migrations" },
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = { "minor-faults" },
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = { "major-faults" },
	[PERF_COUNT_SW_ALIGNMENT_FAULTS] = { "alignment-faults" },
	[PERF_COUNT_SW_EMULATION_FAULTS] = { "emulation-faults" },
	[PERF_COUNT_SW_DUMMY] = { "dummy" },
	[PERF_COUNT_SW_BPF_OUTPUT] = { "bpf-output" },
	[PERF_COUNT_SW_CGROUP_SWITCHES] = { "cgroup-switches" },
};

static spellings caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "l1-d", "l1d", "L1-data" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "l1-i", "l1i", "L1-instruction" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "Data-TLB" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "Instruction-TLB" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "branches", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

/* Singular, then plural. */
static spellings cache_operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-read",
					      "speculative-load" },
};

static spellings cache_results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "reference", "ops", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

/* Steps over a spelling from `table` that ends at a dash or at the end, and returns its row. */
static int take_word(const char **text, spellings *table, size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < SPELLINGS && table[row][i]; i++) {
			const size_t length = strlen(table[row][i]);
			if (strncasecmp(*text, table[row][i], length) != 0)
				continue;
			const char next = (*text)[length];
			if (next == '\0' || (next == '-' && (*text)[length + 1])) {
				*text += length + (next == '-');
				return (int)row;
			}
		}
	}
	return -1;
}
#define TAKE_WORD(text, table) take_word(text, table, ARRAY_SIZE(table))

static bool found(struct perf_event_attr *attr, uint32_t type, int config, const char *rest)
{
	if (config < 0 || *rest)
		return false;
	attr->type = type;
	attr->config = (uint64_t)config;
	return true;
}

bool event_name_lookup(const char *name, struct perf_event_attr *attr)
{
	const char *rest = name;
	int config = TAKE_WORD(&rest, hardware);
	if (found(attr, PERF_TYPE_HARDWARE, config, rest))
		return true;
	rest = name;
	config = TAKE_WORD(&rest, software);
	if (found(attr, PERF_TYPE_SOFTWARE, config, rest))
		return true;
	rest = name;
	const int cache = TAKE_WORD(&rest, caches);
	const int operation = TAKE_WORD(&rest, cache_operations);
	const int result = TAKE_WORD(&rest, cache_results);
	return cache >= 0 && found(attr, PERF_TYPE_HW_CACHE,
				   cache | MAX(operation, 0) << 8 | MAX(result, 0) << 16, rest);
}

static char *cache_event_name(size_t cache, size_t operation, bool misses)
{
	return must_asprintf("%s-%s%s", caches[cache][0], cache_operations[operation][!misses],
			     misses ? "-misses" : "");
}

static char *base_name(const struct perf_event_attr *attr)
{
	const uint64_t config = attr->config;
	/* On a hybrid CPU the upper half of a generic event's config picks the core type. */
	const uint32_t generic = (uint32_t)config;
	const uint32_t cache = generic & 0xff, operation = generic >> 8 & 0xff,
		       result = generic >> 16;
	if (attr->type == PERF_TYPE_HARDWARE && generic < ARRAY_SIZE(hardware))
		return must_strdup(hardware[generic][0]);
	if (attr->type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software))
		return must_strdup(software[config][0]);
	if (attr->type == PERF_TYPE_HW_CACHE && cache < ARRAY_SIZE(caches) &&
	    operation < ARRAY_SIZE(cache_operations) && result < ARRAY_SIZE(cache_results))
		return cache_event_name(cache, operation,
					result == PERF_COUNT_HW_CACHE_RESULT_MISS);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return must_asprintf("tracepoint-%" PRIu64, config);
	if (attr->type == PERF_TYPE_RAW)
		return must_asprintf("r%" PRIx64, config);
	return must_asprintf("pmu%u/config=0x%" PRIx64 "/", attr->type, config);
}

char *event_name_from_attr(const struct perf_event_attr *attr)
{
	AUTO(heap) char *base = base_name(attr);
	AUTO(vec) byte_buf modifiers = { 0 };
	const bool picks_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	if (picks_levels)
		buf_printf(&modifiers, "%s%s%s", attr->exclude_kernel ? "" : "k",
			   attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	buf_fill(&modifiers, 'p', attr->precise_ip);
	if (attr->exclude_host || attr->exclude_guest == (picks_levels || attr->precise_ip))
		buf_printf(&modifiers, "%s%s", attr->exclude_host ? "" : "H",
			   attr->exclude_guest ? "" : "G");
	if (!modifiers.len || attr->type == PERF_TYPE_TRACEPOINT)
		return TAKE(base);
	return must_asprintf("%s:%s", base, buf_cstr(&modifiers));
}

void event_names_list(str_vec *names)
{
	array_each(row, hardware)
		vec_push(names, must_strdup((*row)[0]));
	array_each(row, software)
		vec_push(names, must_strdup((*row)[0]));
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++)
		for (size_t kind = 0; kind < 2 * ARRAY_SIZE(cache_operations); kind++)
			vec_push(names, cache_event_name(cache, kind / 2, kind % 2));
}

char *event_name_without_core_type(const char *name)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');
	const bool is_core = after_prefix(name, "cpu_") || after_prefix(name, "armv") ||
			     after_prefix(name, "apple_");
	if (!is_core || first == last)
		return must_strdup(name);
	const char *modifiers = last + 1 + (last[1] == ':');
	return must_asprintf("%.*s%s%s", (int)(last - first - 1), first + 1, *modifiers ? ":" : "",
			     modifiers);
}

bool event_name_matches(const char *typed, const char *name)
{
	AUTO(heap) char *common = event_name_without_core_type(name);
	const char *rest = after_prefix(common, typed);
	return streq(typed, name) ||
	       (rest && (!*rest || *rest == '/' ||
			 (*rest == ':' && !rest[1 + strspn(rest + 1, "ukhpPGHISDW")])));
}
