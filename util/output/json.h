/* A streaming JSON writer. Inside an object give each value a key; elsewhere pass NULL. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct json {
	byte_buf *out;
	bool needs_comma;
	bool breaks_line; /* before the next value */
};

/* Invalid UTF-8 becomes U+FFFD. The result is also safe on a terminal and inside HTML. */
void buf_json_string(byte_buf *out, const char *text);

/* Starts a value that the caller appends. */
void json_key(struct json *json, const char *key);
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
/* NULL is null. */
void json_string(struct json *json, const char *key, const char *text);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_numbers(struct json *json, const char *key, const u64_vec *values);
void json_signed(struct json *json, const char *key, int64_t value);
/* What is not finite is null. */
void json_real(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
/* As a string, since a double cannot hold 64 bits. */
void json_address(struct json *json, const char *key, uint64_t value);

/* Opens an object on a line of its own. */
void json_open_row(struct json *json);
/* Opens the outermost object, with its schema's version. */
struct json json_document(byte_buf *out);
/* Adds the notes, and closes it. */
void json_end_document(struct json *json, const note_vec *notes);
