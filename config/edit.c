#include "config/edit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/draft.h"
#include "config/dialect.h"
#include "config/keys.h"

static void add_assignment(byte_buf *out, const char *name, const char *value)
{
	const bool is_quoted = !*value || strpbrk(value, "#;\t\r\v\f") || strstr(value, "  ") ||
			       *value == ' ' || ends_with(value, " ");
	buf_printf(out, "%s = %s", strrchr(name, '.') + 1, is_quoted ? "\"" : "");
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			buf_char(out, '\\');
		buf_char(out, (char)(*value == '\n' ? 'n' : *value));
	}
	buf_str(out, is_quoted ? "\"" : "");
}

static size_t section_length(const char *name)
{
	return (size_t)(strrchr(name, '.') - name);
}

void config_format_setting(byte_buf *out, const char *name, const char *value)
{
	buf_printf(out, "[%.*s]\n\t", (int)section_length(name), name);
	add_assignment(out, name, value);
	buf_char(out, '\n');
}

static bool is_named(const struct config_entry *entry, const char *name)
{
	return strcasecmp(config_key_canonical(entry->name), config_key_canonical(name)) == 0;
}

static void remove_all(const byte_buf *text, const config_entry_vec *entries, const char *name,
		       byte_buf *out)
{
	size_t copied = 0;
	vec_each(entry, entries) {
		if (!is_named(entry, name))
			continue;
		size_t start = entry->start,
		       end = entry->end + strspn(text->at + entry->end, " \t\r");
		while (start > copied && strchr(" \t", text->at[start - 1]))
			start--;
		const bool is_alone = start && text->at[start - 1] == '\n' && text->at[end] == '\n';
		buf_add(out, text->at + copied, (is_alone ? start : entry->start) - copied);
		copied = is_alone ? end + 1 : entry->end;
	}
	buf_add(out, text->at + copied, text->len - copied);
}

/* A CR by itself ends no line. */
static size_t end_of_line(const char *text, size_t at)
{
	const size_t length = strcspn(text + at, "\n");
	return at + length - (length && after_prefix(text + at + length - 1, "\r\n"));
}

static void set_last(const byte_buf *text, const config_entry_vec *entries, const char *name,
		     const char *value, byte_buf *out)
{
	const struct config_entry *same = NULL, *sibling = NULL;
	const char *line_end = strstr(text->at, "\r\n") ? "\r\n" : "\n";
	vec_each(entry, entries) {
		same = is_named(entry, name) ? entry : same;
		if (strchr(entry->name, '.') &&
		    section_length(entry->name) == section_length(name) &&
		    strncasecmp(entry->name, name, section_length(name)) == 0)
			sibling = entry;
	}
	const size_t cut = same	     ? same->start
			   : sibling ? end_of_line(text->at, sibling->end)
				     : text->len;
	buf_add(out, text->at, cut);
	/* A last value that ends in a backslash would run on into the new line. */
	if (!same && entries->len && vec_last(entries)->end == cut && cut == text->len &&
	    strchr("\\\n", text->at[cut - 1]))
		buf_str(out, line_end);
	if (!same && !sibling)
		buf_printf(out, "%s[%.*s]", cut && text->at[cut - 1] != '\n' ? line_end : "",
			   (int)section_length(name), name);
	if (!same)
		buf_printf(out, "%s\t", line_end);
	add_assignment(out, same ? same->name : name, value);
	buf_str(out, same ? text->at + same->end : cut < text->len ? text->at + cut : line_end);
}

struct error *config_edit_text(const byte_buf *text, const char *name, const char *value,
			       byte_buf *edited)
{
	AUTO(config_entries) config_entry_vec entries = { 0 };
	AUTO(config_entries) config_entry_vec afterwards = { 0 };
	TRY(dialect_parse(text->at, text->len, &entries));
	if (memchr(text->at, '\0', text->len))
		return error_hint(error_new("it holds a NUL byte"), "save the file as UTF-8 text");
	if (value)
		set_last(text, &entries, name, value, edited);
	else
		remove_all(text, &entries, name, edited);
	struct error *error = dialect_parse(buf_cstr(edited), edited->len, &afterwards);
	if (error)
		return error_context(error, "that setting would spoil it");
	return value || afterwards.len < entries.len
		       ? NULL
		       : error_hint(error_new("it does not set %s", name),
				    "`tprof config --show-origin` shows where each value is from");
}

static struct error *replace(const char *path, const struct stat *old, const byte_buf *text)
{
	AUTO(draft) struct draft draft = NO_DRAFT;
	int code = draft_open(&draft, path);
	code = code ? code : write_all(draft.fd, text->at, text->len);
	if (!code && ((fchown(draft.fd, old->st_uid, old->st_gid) != 0 && errno != EPERM) ||
		      fchmod(draft.fd, old->st_mode & 07777) != 0 || fsync(draft.fd) != 0))
		code = errno;
	code = code ? code : draft_publish(&draft);
	return code ? error_system(code, "cannot replace %s", path) : NULL;
}

/* Another writer may have replaced the file while this one waited for it. */
static int open_locked(const char *path, struct stat *status)
{
	for (;;) {
		AUTO(fd) int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0644);
		struct stat now;
		if (fd < 0 || flock(fd, LOCK_EX) != 0 || fstat(fd, status) != 0)
			return -1;
		if (stat(path, &now) == 0 && now.st_ino == status->st_ino)
			return take_fd(&fd);
	}
}

struct error *config_edit_file(const char *path, const char *name, const char *value)
{
	struct stat status;
	AUTO(fd) int fd = open_locked(path, &status);
	AUTO(heap) char *real = fd < 0 ? NULL : realpath(path, NULL);
	AUTO(vec) byte_buf text = { 0 };
	AUTO(vec) byte_buf edited = { 0 };
	if (!real)
		return error_system(errno, "cannot change %s", path);
	const int code = S_ISREG(status.st_mode) ? read_all(fd, MIB, &text) : EINVAL;
	if (code)
		return error_system(code, "cannot change %s", path);
	struct error *error = config_edit_text(&text, name, value, &edited);
	return error ? error_context(error, "%s", path) : replace(real, &status, &edited);
}
