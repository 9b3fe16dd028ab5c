/*
 * Errors and notes. A fallible function returns NULL or an error that the caller then owns.
 * A note is something the user should know about a result that is still usable.
 */
#pragma once

#include "base/vec.h"

struct error {
	char *message;
	char *hint; /* the remedy, or NULL */
	int code;   /* the errno behind it, or 0 */
	bool usage; /* the command line was wrong */
};

#define ERROR_RESULT MUST_USE __attribute__((returns_nonnull))
ERROR_RESULT PRINTF(1, 2) struct error *error_new(const char *format, ...);
ERROR_RESULT PRINTF(1, 2) struct error *error_usage(const char *format, ...);
/* Ends the message with the description of `code`. */
ERROR_RESULT PRINTF(2, 3) struct error *error_system(int code, const char *format, ...);
ERROR_RESULT PRINTF(2, 3) struct error *error_hint(struct error *error, const char *format, ...);
/* Puts "context: " before the message. */
ERROR_RESULT PRINTF(2, 3) struct error *error_context(struct error *error, const char *format, ...);
void error_free(struct error *error);
DEFINE_AUTO(error, struct error, error_free)

/* Whether `error` is one; frees it. */
static inline bool error_discard(struct error *error)
{
	error_free(error);
	return error != NULL;
}

#define TRY(call)                                    \
	do {                                         \
		struct error *const tried_ = (call); \
		if (tried_)                          \
			return tried_;               \
	} while (0)

struct note {
	const char *kind; /* a fixed word that scripts can match */
	char *message;
	char *hint; /* or NULL */
};
typedef VEC(struct note) note_vec;

PRINTF(3, 4) void note_add(note_vec *notes, const char *kind, const char *format, ...);
/* Gives the newest note its remedy. */
PRINTF(2, 3) void note_hint(note_vec *notes, const char *format, ...);
/* Consumes `error`. */
void note_from_error(note_vec *notes, const char *kind, struct error *error);
void notes_copy(note_vec *to, const note_vec *from);
void notes_cleanup(note_vec *notes);
