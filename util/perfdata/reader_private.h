/* The reader's state, shared by the code that opens a recording and the code that scans it. */
#pragma once

#include "perfdata/metadata.h"
#include "perfdata/order.h"
#include "perfdata/reader.h"

/* One file's records, and the decompressed ones among them. */
struct source {
	struct input *input, *unpacked;
	bool has_ended;
};

struct reader {
	char *name;
	int stream_fd;
	VEC(struct mapped_file) files;
	struct errands *pager;
	VEC(struct source) sources;
	size_t current;
	bool is_pipe, is_unfinished, is_cut;
	struct recording recording;
	struct order order;
	struct progress *progress;
	uint64_t total_bytes, scanned_bytes, undecoded_bytes;
	byte_buf split_record;
	struct idmap deferred_by_cookie;
	VEC(struct cursor) deferred;
	note_vec notes;
};
