#include "cli/console.h"

#include <stdarg.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/text.h"

bool wants_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
	return !(refusal && *refusal) && terminal && !streq(terminal, "dumb") && isatty(fd);
}

static void say(const char *label, const char *colour, const char *text)
{
	struct sink out = { .fd = STDERR_FILENO };
	if (!text)
		return;
	if (label && wants_colour(out.fd))
		buf_printf(&out.buf, "\033[%sm%s:\033[m ", colour, label);
	else if (label)
		buf_printf(&out.buf, "%s: ", label);
	buf_text(&out.buf, text);
	buf_char(&out.buf, '\n');
	sink_flush(&out);
	vec_free(&out.buf);
}

void console_error(const struct error *error)
{
	say("error", "1;31", error->message);
	say("hint", "36", error->hint);
}

void console_notes(const note_vec *notes)
{
	vec_each(note, notes) {
		say("note", "33", note->message);
		say("hint", "36", note->hint);
	}
}

void buf_notes(byte_buf *out, const note_vec *notes)
{
	vec_each(note, notes) {
		buf_str(out, "note: ");
		buf_text(out, note->message);
		/* Notes in a row that have the same remedy share it. */
		const char *next_hint = note == vec_last(notes) ? NULL : note[1].hint;
		if (note->hint && !(next_hint && streq(next_hint, note->hint))) {
			buf_str(out, "\nhint: ");
			buf_text(out, note->hint);
		}
		buf_char(out, '\n');
	}
}

void console_line(const char *format, ...)
{
	va_list args;
	char *text;
	va_start(args, format);
	const int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return;
	say(NULL, NULL, text);
	free(text);
}

static void draw(struct progress *progress, const char *activity, uint64_t done, uint64_t total)
{
	struct progress_line *line = container_of(progress, struct progress_line, progress);
	if (!activity) {
		if (line->visible)
			fputs("\r\033[K", stderr);
		line->visible = false;
		return;
	}
	const uint64_t now = monotonic_ns();
	if (now < line->next_draw_ns)
		return;
	line->next_draw_ns = now + 100 * NS_PER_MS;
	line->visible = true;
	if (total)
		fprintf(stderr, "\r%s: %.0f%%\033[K", activity, percent_of(done, total));
	else
		fprintf(stderr, "\r%s: %s\033[K", activity, human_size(done).text);
}

struct progress *progress_line_init(struct progress_line *line)
{
	*line = (struct progress_line){ { draw }, monotonic_ns() + 300 * NS_PER_MS, false };
	return isatty(STDERR_FILENO) ? &line->progress : NULL;
}
