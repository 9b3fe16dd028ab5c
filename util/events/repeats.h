/*
 * A thread that starts while we attach can both inherit an event and be given it. This tells the
 * records of the second copy.
 */
#pragma once
#include "base/idmap.h"
#include "perfdata/record.h"

struct repeats {
	const struct recording *recording;
	const int_vec *cpus;
	struct idmap source_by_thread;
};

/* Give it every record, in time order. */
bool repeats_include(struct repeats *repeats, const struct record *record);
void repeats_cleanup(struct repeats *repeats);
