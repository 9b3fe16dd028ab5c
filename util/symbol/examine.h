/* Decides whether a file is the one that a recording means. */
#pragma once

#include "buildid/cache.h"
#include "machine/binary.h"
#include "symbol/options.h"

struct wanted_file {
	const struct recording *recording;
	const struct binary *binary;
	enum elf_access access;
	struct cache_key key; /* it may be empty */
	bool has_checksum;    /* from a debuglink */
	uint32_t checksum;
};

/* What to make of a file when the recording has nothing to identify it by. */
enum trust { TRUST_IF_UNTOUCHED, TRUST_USER };

/* Takes over `fd`, which is -1 with errno set when opening failed. */
MUST_USE struct error *examine_file(const struct wanted_file *wanted, int fd, const char *path,
				    enum trust trust, struct elf_file **result);
