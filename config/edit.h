/* Changes to a perfconfig file that leave the rest of it as it is. */
#pragma once
#include "base/buf.h"
#include "base/error.h"

/* Appends a section with one setting, quoted as need be. */
void config_format_setting(byte_buf *out, const char *name, const char *value);
/* Appends `text`, which ends in a NUL, with the setting changed. A NULL `value` removes it. */
MUST_USE struct error *config_edit_text(const byte_buf *text, const char *name, const char *value,
					byte_buf *edited);
/* The file is replaced at once, behind any symbolic link. */
MUST_USE struct error *config_edit_file(const char *path, const char *name, const char *value);
