/*
 * Option tables. One table for each command feeds parsing, config defaults and help.
 * An option stores into a member of the command's own settings struct.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum option_kind {
	OPTION_GROUP,	 /* a heading in the help */
	OPTION_INCLUDE,	 /* another table, for a struct inside the settings */
	OPTION_FLAG,	 /* bool; --no-NAME clears it */
	OPTION_CONSTANT, /* int: stores `least` */
	OPTION_INTEGER,	 /* int64_t */
	OPTION_PERCENT,	 /* double */
	OPTION_NUMBER,	 /* double */
	OPTION_DURATION, /* uint64_t nanoseconds */
	OPTION_CHOICE,	 /* int: the place in `choices` */
	OPTION_STRING,	 /* const char *, borrowed */
	OPTION_REPEATED, /* str_vec: one item each time that it is given */
	OPTION_LIST,	 /* str_vec: also split at commas */
	OPTION_RANGES,	 /* int_vec */
};

struct option {
	enum option_kind kind;
	char letter;
	bool may_detach; /* `implied` gives way to a next word that is not an option */
	const char *name;
	const char *argument; /* its name in the help */
	const char *help;
	const char *key;     /* the config key that gives its default; with no letter or name, it is
				only that */
	const char *implied; /* makes the argument optional, and stands in for it */
	const char *const *choices;
	const struct option *included;
	size_t offset;
	int64_t least, most;
};

/* The place of a member, which must have the given type. */
#define OPTION_AT(settings, member, type)                                            \
	.offset = offsetof(settings, member) +                                       \
		  0 * sizeof(char[__builtin_types_compatible_p(                      \
					  __typeof__(((settings *)0)->member), type) \
					  ? 1                                        \
					  : -1])

/* Define OPTIONS_STRUCT as the settings type before a table. Each entry starts: letter, name. */
#define OPT_(kind_, type, letter_, name_, member, ...)                 \
	{                                                              \
		.kind = (kind_), .letter = (letter_), .name = (name_), \
		OPTION_AT(OPTIONS_STRUCT, member, type), __VA_ARGS__   \
	}
#define OPT_FLAG(letter, name, member, ...) \
	OPT_(OPTION_FLAG, bool, letter, name, member, .help = __VA_ARGS__)
#define OPT_CONSTANT(letter, name, member, value, ...) \
	OPT_(OPTION_CONSTANT, int, letter, name, member, .least = (value), .help = __VA_ARGS__)
#define OPT_VALUE_(kind, type, letter, name, member, argument_, ...) \
	OPT_(kind, type, letter, name, member, .argument = (argument_), .help = __VA_ARGS__)
#define OPT_INTEGER(...) OPT_VALUE_(OPTION_INTEGER, int64_t, __VA_ARGS__)
#define OPT_PERCENT(...) OPT_VALUE_(OPTION_PERCENT, double, __VA_ARGS__)
#define OPT_DURATION(...) OPT_VALUE_(OPTION_DURATION, uint64_t, __VA_ARGS__)
#define OPT_CHOICE(...) OPT_VALUE_(OPTION_CHOICE, int, __VA_ARGS__)
#define OPT_STRING(...) OPT_VALUE_(OPTION_STRING, const char *, __VA_ARGS__)
#define OPT_REPEATED(...) OPT_VALUE_(OPTION_REPEATED, str_vec, __VA_ARGS__)
#define OPT_NUMBER(...) OPT_VALUE_(OPTION_NUMBER, double, __VA_ARGS__)
#define OPT_LIST(...) OPT_VALUE_(OPTION_LIST, str_vec, __VA_ARGS__)
#define OPT_RANGES(...) OPT_VALUE_(OPTION_RANGES, int_vec, __VA_ARGS__)
#define OPT_GROUP(heading)                              \
	{                                               \
		.kind = OPTION_GROUP, .help = (heading) \
	}
#define OPT_INCLUDE(table, member)                                     \
	{                                                              \
		.kind = OPTION_INCLUDE, .included = (table),           \
		.offset = offsetof(OPTIONS_STRUCT, member), .help = "" \
	}
#define OPT_END              \
	{                    \
		.help = NULL \
	}

typedef VEC(struct option) option_vec;

/* Appends the table with its included ones spliced in. The functions below take the result. */
void options_flatten(const struct option *table, option_vec *options);
MUST_USE struct error *option_set(const struct option *option, const char *value, void *settings);

struct arguments {
	char **words;	      /* in: the command line, ending in NULL; out: only its operands */
	bool stop_at_operand; /* the first operand starts a command with options of its own */
	bool wants_help;
};

MUST_USE struct error *options_parse(const option_vec *options, struct arguments *arguments,
				     void *settings);
/* Frees what the lists in `settings` hold. */
void options_release(const option_vec *options, void *settings);
void options_help(const option_vec *options, byte_buf *out);
