#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

#define FORMAT_INTO(text, format)                         \
	do {                                              \
		va_list args;                             \
		va_start(args, format);                   \
		if (vasprintf(&(text), format, args) < 0) \
			must_have(NULL);                  \
		va_end(args);                             \
	} while (0)

struct error *error_new(const char *format, ...)
{
	struct error *error = NEW(struct error);
	FORMAT_INTO(error->message, format);
	return error;
}

struct error *error_usage(const char *format, ...)
{
	struct error *error = NEW(struct error);
	FORMAT_INTO(error->message, format);
	error->usage = true;
	return error;
}

static const char *usual_remedy(int code)
{
	switch (code) {
	case ENOENT:
	case ENOTDIR:
	case EISDIR:
		return "check the path";
	case EACCES:
	case EPERM:
	case EROFS:
		return "check the permissions, or choose another place";
	case ENOSPC:
	case EDQUOT:
		return "free some disk space, or choose another place";
	case EFBIG:
		return "raise the limit that `ulimit -f` shows";
	case EMFILE:
		return "raise the limit that `ulimit -Hn` shows";
	default:
		return NULL;
	}
}

struct error *error_system(int code, const char *format, ...)
{
	AUTO(heap) char *action = NULL;
	FORMAT_INTO(action, format);
	struct error *error = error_new("%s: %s", action, strerror(code));
	error->code = code;
	const char *remedy = usual_remedy(code);
	return remedy ? error_hint(error, "%s", remedy) : error;
}

struct error *error_hint(struct error *error, const char *format, ...)
{
	free(error->hint);
	FORMAT_INTO(error->hint, format);
	return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
	AUTO(heap) char *context = NULL;
	AUTO(heap) char *cause = error->message;
	FORMAT_INTO(context, format);
	error->message = must_asprintf("%s: %s", context, cause);
	return error;
}

void error_free(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->hint);
	free(error);
}

void note_add(note_vec *notes, const char *kind, const char *format, ...)
{
	struct note note = { .kind = kind };
	FORMAT_INTO(note.message, format);
	vec_push(notes, note);
}

void note_hint(note_vec *notes, const char *format, ...)
{
	free(vec_last(notes)->hint);
	FORMAT_INTO(vec_last(notes)->hint, format);
}

void note_from_error(note_vec *notes, const char *kind, struct error *error)
{
	vec_push(notes, { kind, error->message, error->hint });
	free(error);
}

void notes_copy(note_vec *to, const note_vec *from)
{
	vec_each(note, from)
		vec_push(to, { note->kind, must_strdup(note->message),
			       note->hint ? must_strdup(note->hint) : NULL });
}

void notes_cleanup(note_vec *notes)
{
	vec_each(note, notes) {
		free(note->message);
		free(note->hint);
	}
	vec_free(notes);
}
