/* The optional sections of a recording's header, read and written. */
#pragma once

#include "perfdata/recording.h"

/* False when the section is damaged. Unknown and empty ones are fine. */
bool feature_decode(struct recording *recording, uint64_t feature, struct cursor in);
/* Appends the section, or nothing if the recording has nothing for it. */
void feature_encode(const struct recording *recording, enum feature feature, byte_buf *out);
