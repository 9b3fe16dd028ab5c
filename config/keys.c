#include "config/keys.h"

#include <strings.h>

#include "base/parse.h"

#define CHOICES(...)                         \
	CONFIG_CHOICE, (const char *const[]) \
	{                                    \
		__VA_ARGS__, NULL            \
	}

const struct config_key config_keys[] = {
	{ "buildid.dir", CONFIG_TEXT, NULL },
	{ "buildid.max-age", CONFIG_DURATION, NULL },
	{ "buildid.max-size", CONFIG_INTEGER, NULL },
	{ "call-graph.dump-size", CONFIG_INTEGER, NULL },
	{ "call-graph.order", CHOICES("caller", "callee") },
	{ "call-graph.print-limit", CONFIG_INTEGER, NULL },
	{ "call-graph.print-type", CHOICES("graph", "fractal", "flat", "folded", "none") },
	{ "call-graph.record-mode", CONFIG_TEXT, NULL },
	{ "call-graph.threshold", CONFIG_PERCENT, NULL },
	{ "core.pager", CONFIG_TEXT, NULL },
	{ "core.threads", CONFIG_INTEGER, NULL },
	{ "health.disk-latency", CONFIG_DURATION, NULL },
	{ "health.disk-speed", CONFIG_INTEGER, NULL },
	{ "health.evidence", CHOICES("auto", "tracepoints", "switches", "procfs") },
	{ "health.expect-cpus", CONFIG_NUMBER, NULL },
	{ "health.job", CONFIG_TEXT, NULL },
	{ "health.max-lost", CONFIG_PERCENT, NULL },
	{ "health.max-stall", CONFIG_DURATION, NULL },
	{ "health.min-lost", CONFIG_DURATION, NULL },
	{ "health.on-starved", CHOICES("discard", "if-failed", "mark", "abort") },
	{ "health.quiet", CONFIG_BOOL, NULL },
	{ "health.retry", CONFIG_INTEGER, NULL },
	{ "monitor.keep", CONFIG_DURATION, NULL },
	{ "monitor.max-memory", CONFIG_INTEGER, NULL },
	{ "record.build-id", CHOICES("cache", "no-cache", "skip", "mmap", "no-mmap") },
	{ "record.compression-level", CONFIG_INTEGER, NULL },
	{ "record.debuginfod", CONFIG_TEXT, NULL },
	{ "record.event", CONFIG_TEXT, NULL },
	{ "record.freq", CONFIG_TEXT, NULL },
	{ "record.mmap-pages", CONFIG_TEXT, NULL },
	{ "record.quiet", CONFIG_BOOL, NULL },
	{ "record.stacks", CONFIG_TEXT, NULL },
	{ "report.children", CONFIG_BOOL, NULL },
	{ "report.percent-limit", CONFIG_PERCENT, NULL },
	{ "report.show-nr-samples", CONFIG_BOOL, NULL },
	{ "report.sort_order", CONFIG_TEXT, NULL },
	{ "report.weight", CHOICES("period", "samples") },
	{ "stat.confidence", CONFIG_PERCENT, NULL },
	{ "stat.event", CONFIG_TEXT, NULL },
	{ "stat.lnt-machine", CONFIG_TEXT, NULL },
	{ "stat.retry", CONFIG_INTEGER, NULL },
	{ "symbols.path", CONFIG_TEXT, NULL },
	{ "symbols.server", CONFIG_TEXT, NULL },
	{ NULL, CONFIG_TEXT, NULL },
};

const struct config_key *config_key_find(const char *name)
{
	name = config_key_canonical(name);
	for (const struct config_key *key = config_keys; key->name; key++)
		if (strcasecmp(key->name, name) == 0)
			return key;
	return NULL;
}

const char *config_key_canonical(const char *name)
{
	return strcasecmp(name, "record.call-graph") == 0 ? "call-graph.record-mode" : name;
}

struct error *config_key_check(const struct config_key *key, const char *value)
{
	switch (key->type) {
	case CONFIG_BOOL:
		return parse_bool(value, &(bool){ false });
	case CONFIG_INTEGER:
		return parse_integer(value, 0, INT64_MAX, &(int64_t){ 0 });
	case CONFIG_NUMBER:
		return parse_number(value, &(double){ 0 });
	case CONFIG_PERCENT:
		return parse_percent(value, &(double){ 0 });
	case CONFIG_DURATION:
		return parse_duration(value, &(uint64_t){ 0 });
	case CONFIG_CHOICE:
		return parse_choice(value, key->choices, &(int){ 0 });
	case CONFIG_TEXT:
		break;
	}
	return NULL;
}
