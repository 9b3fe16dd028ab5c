#include "output/json.h"

#include <math.h>

#include "base/text.h"

enum { SCHEMA_VERSION = 1 };

void buf_json_string(byte_buf *out, const char *text)
{
	buf_char(out, '"');
	for (;;) {
		const char *const plain = text;
		while (*text >= 0x20 && *text < 0x7f && *text != '"' && *text != '\\' &&
		       !(*text == '<' && (text[1] == '/' || text[1] == '!')))
			text++;
		buf_add(out, plain, (size_t)(text - plain));
		if (!*text)
			break;
		uint32_t code_point;
		const size_t length = utf8_decode(text, &code_point);
		if (*text == '"' || *text == '\\')
			buf_add(out, (char[]){ '\\', *text }, 2);
		else if (length > 1 && !is_control_character(code_point))
			buf_add(out, text, length);
		else
			buf_printf(out, "\\u%04x", length ? code_point : 0xfffd);
		text += length ? length : 1;
	}
	buf_char(out, '"');
}

void json_key(struct json *json, const char *key)
{
	if (json->needs_comma)
		buf_char(json->out, ',');
	if (json->breaks_line)
		buf_char(json->out, '\n');
	json->needs_comma = true;
	json->breaks_line = false;
	if (key) {
		buf_json_string(json->out, key);
		buf_char(json->out, ':');
	}
}

void json_open(struct json *json, const char *key, char bracket)
{
	json_key(json, key);
	buf_char(json->out, bracket);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	buf_char(json->out, bracket);
	json->needs_comma = true;
}

void json_string(struct json *json, const char *key, const char *text)
{
	json_key(json, key);
	if (text)
		buf_json_string(json->out, text);
	else
		buf_str(json->out, "null");
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	json_key(json, key);
	buf_decimal(json->out, value, 0, ' ');
}

void json_numbers(struct json *json, const char *key, const u64_vec *values)
{
	json_open(json, key, '[');
	vec_each(value, values)
		json_unsigned(json, NULL, *value);
	json_close(json, ']');
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	json_key(json, key);
	buf_signed(json->out, value, 0);
}

void json_real(struct json *json, const char *key, double value)
{
	json_key(json, key);
	if (isfinite(value))
		buf_printf(json->out, "%.15g", value);
	else
		buf_str(json->out, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
	json_key(json, key);
	buf_str(json->out, value ? "true" : "false");
}

void json_address(struct json *json, const char *key, uint64_t value)
{
	json_key(json, key);
	buf_str(json->out, "\"0x");
	buf_hex(json->out, value, 0);
	buf_char(json->out, '"');
}

void json_open_row(struct json *json)
{
	json->breaks_line = true;
	json_open(json, NULL, '{');
}

struct json json_document(byte_buf *out)
{
	struct json json = { .out = out };
	json_open(&json, NULL, '{');
	json_unsigned(&json, "schema", SCHEMA_VERSION);
	return json;
}

void json_end_document(struct json *json, const note_vec *notes)
{
	json->breaks_line = true;
	json_open(json, "notes", '[');
	vec_each(note, notes) {
		json_open_row(json);
		json_string(json, "kind", note->kind);
		json_string(json, "message", note->message);
		if (note->hint)
			json_string(json, "hint", note->hint);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
	buf_char(json->out, '\n');
}
