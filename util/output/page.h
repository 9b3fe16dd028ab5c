/* The frame of a self-contained web page. Its sources, in web/, are built into the program. */
#pragma once
#include "output/json.h"

enum page_kind { PAGE_PROFILE, PAGE_HEALTH };

/* The caller then adds the page's data, as members of the returned object. */
struct json page_start(enum page_kind kind, byte_buf *out);
void page_finish(enum page_kind kind, struct json *json, const note_vec *notes);
