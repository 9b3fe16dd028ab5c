/* Annotation, which the browser offers too. */
#pragma once
#include "cmd/analysis.h"

/* Appends the listing to `text`, as JSON if it `is_json`, and its notes to `notes`. */
MUST_USE struct error *annotate_recording(const struct invocation *call,
					  const struct analysis_settings *settings,
					  const char *path, const char *symbol, bool is_json,
					  byte_buf *text, note_vec *notes);
