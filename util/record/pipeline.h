/* What happens to each record between the kernel and the file: identify, unwind, save, write. */
#pragma once

#include "events/capture.h"
#include "perfdata/reader.h"
#include "record/options.h"
#include "record/output_file.h"
#include "record/summary.h"

struct pipeline;

/* Writes the header. Borrows its arguments. `captured` describes the kernel's records. */
MUST_USE struct error *pipeline_create(const struct record_options *options,
				       const struct recording *captured,
				       const struct output_file *file, int command_pid,
				       struct pipeline **result);
void pipeline_destroy(struct pipeline *pipeline);
DEFINE_AUTO(pipeline, struct pipeline, pipeline_destroy)
struct record_handler *pipeline_handler(struct pipeline *pipeline);
/* Completes the file and the cache, once the handler is done. */
MUST_USE struct error *pipeline_finish(struct pipeline *pipeline, const struct capture *capture,
				       struct record_summary *summary);
