/* The kernel's performance monitoring units, as sysfs describes them. */
#pragma once

#include "base/error.h"
#include "perfdata/format.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

struct pmu {
	char *name, *path;
	uint32_t type;
	int_vec cpus; /* where it can count; empty means anywhere */
	bool is_core; /* it counts for some type of CPU core */
};
typedef VEC(struct pmu) pmu_vec;

/* A server has a hundred others, which most events have no need to read. */
enum pmu_choice { ALL_PMUS, CORE_PMUS };

void pmus_read(const char *folder, enum pmu_choice choice, pmu_vec *pmus);
void pmus_cleanup(pmu_vec *pmus);
/* The terms that a named event stands for, as a new string, or NULL. */
char *pmu_event_terms(const struct pmu *pmu, const char *name);
void pmu_list_events(const struct pmu *pmu, str_vec *names);
/* Puts `value` in the bits that the PMU's format gives to `term`. */
MUST_USE struct error *pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
				    struct perf_event_attr *attr);
MUST_USE struct error *online_cpus(int_vec *cpus);
