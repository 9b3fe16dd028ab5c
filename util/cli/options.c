#include "cli/options.h"

#include "base/parse.h"
#include "base/text.h"

static void flatten_at(const struct option *table, size_t base, option_vec *options)
{
	for (; table->help; table++) {
		if (table->kind == OPTION_INCLUDE) {
			flatten_at(table->included, base + table->offset, options);
			continue;
		}
		vec_push(options, *table);
		vec_last(options)->offset += base;
	}
}

void options_flatten(const struct option *table, option_vec *options)
{
	flatten_at(table, 0, options);
}

struct error *option_set(const struct option *option, const char *value, void *settings)
{
	void *const member = (char *)settings + option->offset;
	switch (option->kind) {
	case OPTION_FLAG:
		return parse_bool(value, member);
	case OPTION_CONSTANT:
		*(int *)member = (int)option->least;
		return NULL;
	case OPTION_INTEGER:
		return parse_integer(value, option->least, option->most ? option->most : INT64_MAX,
				     member);
	case OPTION_PERCENT:
		return parse_percent(value, member);
	case OPTION_NUMBER:
		return parse_number(value, member);
	case OPTION_LIST:
		str_vec_split(member, value, ",");
		return NULL;
	case OPTION_DURATION:
		return parse_duration(value, member);
	case OPTION_CHOICE:
		return parse_choice(value, option->choices, member);
	case OPTION_STRING:
		*(const char **)member = value;
		return NULL;
	case OPTION_REPEATED:
		vec_push((str_vec *)member, must_strdup(value));
		return NULL;
	case OPTION_RANGES:
		return parse_ranges(value, member);
	case OPTION_GROUP:
	case OPTION_INCLUDE:
		break;
	}
	return NULL;
}

void options_release(const option_vec *options, void *settings)
{
	vec_each(option, options) {
		void *const member = (char *)settings + option->offset;
		if (option->kind == OPTION_REPEATED || option->kind == OPTION_LIST)
			str_vec_cleanup(member);
		else if (option->kind == OPTION_RANGES)
			vec_free((int_vec *)member);
	}
}

struct parser {
	const option_vec *options;
	char **next;
	void *settings;
};

static struct error *apply(struct parser *parser, const struct option *option, const char *spelling,
			   const char *attached)
{
	const char *value = attached;
	const char *const next = *parser->next;
	if (!option->argument) {
		value = attached ? attached : "true";
	} else if (!value && option->implied) {
		value = option->may_detach && next && next[0] != '-' ? *parser->next++
								     : option->implied;
	} else if (!value) {
		if (!next)
			return error_usage("option %s needs a value: %s", spelling,
					   option->argument);
		value = *parser->next++;
	}
	struct error *error = option_set(option, value, parser->settings);
	return error ? error_context(error, "option %s", spelling) : NULL;
}

/* --no-NAME undoes --NAME, and the other way round. */
static bool negates(const char *typed, const char *name)
{
	const char *typed_rest = after_prefix(typed, "no-"), *name_rest = after_prefix(name, "no-");
	return (typed_rest && streq(typed_rest, name)) || (name_rest && streq(name_rest, typed));
}

static struct error *parse_long(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	AUTO(heap) char *spelling = must_strndup(word, strcspn(word, "="));
	const char *name = spelling + 2;
	struct suggestion near = { .typed = name };
	vec_each(option, parser->options) {
		if (!option->name)
			continue;
		const bool negated = option->kind == OPTION_FLAG && negates(name, option->name);
		if (!negated && !streq(name, option->name)) {
			suggestion_offer(&near, option->name);
			continue;
		}
		if (equals && !option->argument)
			return error_usage("option %s takes no value", spelling);
		return apply(parser, option, spelling,
			     negated  ? "false"
			     : equals ? equals + 1
				      : NULL);
	}
	struct error *error = error_usage("unsupported option %s", spelling);
	return near.best ? error_hint(error, "did you mean --%s?", near.best) : error;
}

static struct error *parse_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const char spelling[] = { '-', *letters, '\0' };
		const struct option *found = NULL;
		vec_each(option, parser->options)
			if (option->letter == *letters)
				found = option;
		if (!found)
			return error_usage("unsupported option %s", spelling);
		if (found->argument)
			return apply(parser, found, spelling, letters[1] ? letters + 1 : NULL);
		TRY(apply(parser, found, spelling, NULL));
	}
	return NULL;
}

struct error *options_parse(const option_vec *options, struct arguments *arguments, void *settings)
{
	struct parser parser = { options, arguments->words, settings };
	char **operands = arguments->words;
	bool options_ended = false;
	while (*parser.next) {
		char *word = *parser.next++;
		if (options_ended || word[0] != '-' || !word[1]) {
			*operands++ = word;
			options_ended |= arguments->stop_at_operand;
		} else if (streq(word, "--")) {
			options_ended = true;
		} else if (streq(word, "-h") || streq(word, "--help")) {
			arguments->wants_help = true;
		} else {
			TRY(word[1] == '-' ? parse_long(&parser, word)
					   : parse_letters(&parser, word + 1));
		}
	}
	*operands = NULL;
	return NULL;
}

void options_help(const option_vec *options, byte_buf *out)
{
	enum { HELP_COLUMN = 30 };
	vec_each(option, options) {
		if (option->kind == OPTION_GROUP) {
			buf_printf(out, "\n%s:\n", option->help);
			continue;
		}
		if (!option->letter && !option->name)
			continue;
		const size_t start = out->len;
		if (option->letter)
			buf_printf(out, "  -%c%s", option->letter, option->name ? ", " : "");
		else
			buf_fill(out, ' ', 6);
		if (option->name)
			buf_printf(out, "--%s", option->name);
		if (option->argument && option->implied)
			buf_printf(out, "%s%s]",
				   option->may_detach ? " [" : "[=", option->argument);
		else if (option->argument)
			buf_printf(out, " %s", option->argument);
		size_t width = out->len - start;
		if (width >= HELP_COLUMN - 1) {
			buf_char(out, '\n');
			width = 0;
		}
		buf_fill(out, ' ', HELP_COLUMN - width);
		buf_printf(out, "%s\n", option->help);
	}
}
