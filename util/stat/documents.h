/* JSON documents that tprof reads, through Jansson. */
#pragma once
#include <jansson.h>

#include "base/library.h"

#define JANSSON_FUNCTIONS(each)                                                                   \
	each(json_loadb) each(json_dumps) each(json_delete) each(json_pack) each(json_object_get) \
		each(json_object_set_new) each(json_array_get) each(json_array_size)              \
			each(json_array_append_new) each(json_string_value)                       \
				each(json_number_value)

struct jansson {
	JANSSON_FUNCTIONS(LIBRARY_MEMBER_)
};

/* Starts zeroed. */
struct document {
	struct jansson api;
	json_t *root;
};

/* Only loads the library. */
MUST_USE struct error *document_init(struct document *document);
MUST_USE struct error *document_parse(struct document *document, const char *text, size_t size);
MUST_USE struct error *document_read(struct document *document, const char *path);
/* NULL unless the object has a string under that key. */
const char *document_text(const struct document *document, const json_t *object, const char *key);
void document_cleanup(struct document *document);
