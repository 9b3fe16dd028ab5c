/* Keeps what a later report will need to name the addresses that are hit: ids, binaries and kernel
 * symbols. */
#pragma once

#include "perfdata/writer.h"
#include "record/options.h"
#include "symbol/resolver.h"

struct keeper;

/* Borrows its arguments. It adds build-ids to `recording`. */
struct keeper *keeper_create(const struct record_options *options, struct recording *recording,
			     struct machine *machine, struct resolver *resolver,
			     struct writer *writer);
void keeper_destroy(struct keeper *keeper);
DEFINE_AUTO(keeper, struct keeper, keeper_destroy)

/* Applies a mapping to the machine, and rewrites its identity as the file is to store it. */
void keeper_map(struct keeper *keeper, struct mmap_record *mmap, uint64_t time);

struct kept_place {
	uint32_t binary;
	uint64_t place;
};
struct kept_place keeper_hit(struct keeper *keeper, const struct space *space, bool in_kernel,
			     uint64_t address);
/* Whether a kernel address is in one of the functions through which every wait goes. */
bool keeper_is_in_scheduler(struct keeper *keeper, uint64_t address);
struct code_source *keeper_code_source(struct keeper *keeper);
/* Waits for the cache. */
void keeper_finish(struct keeper *keeper, note_vec *notes);
