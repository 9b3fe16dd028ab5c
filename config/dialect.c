#include "config/dialect.h"

#include <ctype.h>

#include "base/buf.h"
#include "base/text.h"

struct scanner {
	const char *text;
	size_t size, at, line;
	byte_buf section;
};

/* The next character. CRLF and the end of the text both read as a newline. */
static char peek(const struct scanner *in)
{
	if (in->at >= in->size ||
	    (in->text[in->at] == '\r' && in->at + 1 < in->size && in->text[in->at + 1] == '\n'))
		return '\n';
	return in->text[in->at];
}

static char next(struct scanner *in)
{
	const char c = peek(in);
	if (in->at < in->size)
		in->at += c == '\n' && in->text[in->at] == '\r' ? 2 : 1;
	in->line += c == '\n';
	return c;
}

static bool is_blank(char c)
{
	return c != '\n' && isspace((unsigned char)c);
}

static bool starts_comment(char c)
{
	return c == '#' || c == ';';
}

static void skip_blanks(struct scanner *in)
{
	while (is_blank(peek(in)))
		next(in);
}

static void read_word(struct scanner *in, const char *punctuation, byte_buf *word)
{
	while (isalnum((unsigned char)peek(in)) || (peek(in) && strchr(punctuation, peek(in))))
		buf_char(word, (char)tolower((unsigned char)next(in)));
}

/* The readers below return what is wrong, or NULL. */

static const char *read_section(struct scanner *in)
{
	in->section.len = 0;
	next(in);
	skip_blanks(in);
	read_word(in, "-_.", &in->section);
	skip_blanks(in);
	if (peek(in) == '"') {
		next(in);
		buf_char(&in->section, '.');
		for (char c; (c = next(in)) != '"';
		     buf_char(&in->section, (char)tolower((unsigned char)c))) {
			if (c == '\\')
				c = next(in);
			if (c == '\n')
				return "the quoted part of a section name does not end";
		}
	}
	if (in->section.len > 256)
		return "the section name is longer than 256 bytes";
	return next(in) == ']' && in->section.len ? NULL
						  : "a section heading must look like [name]";
}

static const char *read_value(struct scanner *in, byte_buf *value, size_t *end)
{
	static const char escapes[] = "ntb\\\"", meanings[] = "\n\t\b\\\"";
	bool quoted = false;
	for (*end = in->at;; *end = in->at) {
		const size_t before = in->at;
		if (!quoted)
			skip_blanks(in);
		if (peek(in) == '\n' || (!quoted && starts_comment(peek(in))))
			return quoted ? "a quote is not closed" : NULL;
		if (in->at > before && value->len)
			buf_char(value, ' ');
		char c = next(in);
		if (c == '"') {
			quoted = !quoted;
		} else if (c != '\\') {
			buf_char(value, c);
		} else if ((c = next(in)) != '\n') {
			const char *escape = c ? strchr(escapes, c) : NULL;
			if (!escape)
				return "unknown escape; write a backslash as \\\\";
			buf_char(value, meanings[escape - escapes]);
		}
	}
}

static const char *read_entry(struct scanner *in, config_entry_vec *entries)
{
	struct config_entry entry = { .line = in->line, .start = in->at };
	AUTO(vec) byte_buf key = { 0 };
	AUTO(vec) byte_buf value = { 0 };
	if (!isalpha((unsigned char)peek(in)))
		return "expected [section], key = value or a comment";
	if (!in->section.len)
		return "a key comes before any [section]";
	read_word(in, "-_", &key);
	skip_blanks(in);
	if (next(in) != '=')
		return "expected = after the key";
	const char *problem = read_value(in, &value, &entry.end);
	if (problem)
		return problem;
	entry.name = must_asprintf("%s.%s", buf_cstr(&in->section), buf_cstr(&key));
	entry.value = must_strdup(buf_cstr(&value));
	vec_push(entries, entry);
	return NULL;
}

struct error *dialect_parse(const char *text, size_t size, config_entry_vec *entries)
{
	struct scanner in = { .text = text, .size = size, .at = bom_size(text, size), .line = 1 };
	const char *problem = NULL;
	size_t line = 1;
	while (!problem && in.at < size) {
		line = in.line;
		if (isspace((unsigned char)peek(&in))) {
			next(&in);
		} else if (starts_comment(peek(&in))) {
			while (peek(&in) != '\n')
				next(&in);
		} else {
			problem = peek(&in) == '[' ? read_section(&in) : read_entry(&in, entries);
		}
	}
	vec_free(&in.section);
	if (!problem)
		return NULL;
	return error_hint(error_new("line %zu: %s", line, problem), "%s",
			  memchr(text, '\0', size) ? "save the file as UTF-8 text"
						   : "correct or remove that line");
}

void config_entries_cleanup(config_entry_vec *entries)
{
	vec_each(entry, entries) {
		free(entry->name);
		free(entry->value);
	}
	vec_free(entries);
}
