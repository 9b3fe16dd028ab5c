/* The names of the kernel's generic events, in both directions. */
#pragma once

#include "base/vec.h"
#include "perfdata/format.h"

/* A new string, with modifiers as perf would print them. */
char *event_name_from_attr(const struct perf_event_attr *attr);
/* Sets the type and config of a hardware, software or cache event. Letter case is ignored. */
bool event_name_lookup(const char *name, struct perf_event_attr *attr);
/* Appends the usual spelling of each generic event. */
void event_names_list(str_vec *names);
/* A new string in which "cpu_atom/cycles/u" has become "cycles:u". Other names stay as they are. */
char *event_name_without_core_type(const char *name);
/* Whether -e `typed` means this event. It may leave out the modifiers and the core type. */
bool event_name_matches(const char *typed, const char *name);
