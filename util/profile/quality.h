/* The notes on how far a profile can be trusted, which recording and reporting share. */
#pragma once

#include "base/error.h"
#include "perfdata/stack_end.h"

/* `overflowed` is whether a ring said that it had been full. */
void note_lost_samples(note_vec *notes, uint64_t lost, uint64_t kept, bool overflowed);
void note_throttling(note_vec *notes, uint64_t times);
/* `percent` of the profile has stacks that stop in `binary`, for the reason `end`. */
void note_cut_stacks(note_vec *notes, double percent, const char *binary, enum stack_end end,
		     const struct error *missing_file);
