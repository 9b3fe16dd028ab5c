#include "symbol/kallsyms.h"

enum { PAGE = 4096, LONGEST_LINE = 1024 };

/* "ADDRESS T name\t[module]" */
struct line {
	uint64_t address;
	char type;
	const char *name, *end, *next;
};

static struct line read_line(const char *at, const char *limit)
{
	const char *newline = memchr(at, '\n', (size_t)(limit - at));
	struct line line = { .end = newline ? newline : limit,
			     .next = newline ? newline + 1 : limit };
	if (line.end > at && line.end[-1] == '\r')
		line.end--;
	for (; at < line.end && ((*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f')); at++)
		line.address = line.address << 4 | (uint64_t)((*at & 15) + (*at >> 6) * 9);
	const bool is_complete = line.end - at > 3 && line.end - at < LONGEST_LINE;
	line.type = is_complete ? at[1] : '?';
	line.name = is_complete ? at + 3 : line.end;
	return line;
}

static const char *line_start(const char *text, const char *inside)
{
	while (inside > text && inside[-1] != '\n')
		inside--;
	return inside;
}

static bool is_named(const struct line *line, const char *name)
{
	return (size_t)(line->end - line->name) == strlen(name) &&
	       memcmp(line->name, name, strlen(name)) == 0;
}

static bool is_function(const struct line *line)
{
	return line->address && ((line->type | 0x20) == 't' || (line->type | 0x20) == 'w') &&
	       *line->name != '$' && !is_named(line, "_etext") && !is_named(line, "_einittext");
}

static struct symbol symbol_of(struct kallsyms *list, const struct line *line)
{
	char name[LONGEST_LINE + 1] = "";
	const size_t length = (size_t)(line->end - line->name);
	memcpy(name, line->name, length);
	name[strcspn(name, "\t")] = '\0';
	return (struct symbol){ line->address,
				pool_str(&list->names, pool_add(&list->names, name, length + 1)), 0,
				line->type == 'T'   ? SCOPE_GLOBAL
				: line->type == 't' ? SCOPE_LOCAL
						    : SCOPE_WEAK,
				false };
}

/* Looks back from the end, since all but the first two markers are near it. */
static void find_markers(struct kallsyms *list)
{
	enum { FIRST_LINES = 4096 };
	const char *at = list->text;
	for (size_t count = 0;
	     at < list->core_end && count < FIRST_LINES && !(list->text_start && list->stext);
	     count++) {
		const struct line line = read_line(at, list->core_end);
		list->text_start = is_named(&line, "_text") ? line.address : list->text_start;
		list->stext = is_named(&line, "_stext") ? line.address : list->stext;
		at = line.next;
	}
	for (at = list->core_end;
	     at > list->text && !list->text_end && (list->text_start || list->stext);) {
		at = line_start(list->text, at - 1);
		const struct line line = read_line(at, list->core_end);
		list->text_end = is_named(&line, "_etext") ? line.address : 0;
		list->init_start = is_named(&line, "_sinittext") ? line.address : list->init_start;
		list->init_end = is_named(&line, "_einittext") ? line.address : list->init_end;
	}
}

/* The first line for which `is_past` holds, given that it holds for all later ones. */
static const char *first_line_past(const char *low, const char *high,
				   bool (*is_past)(const struct line *, uint64_t), uint64_t bound)
{
	while (low < high) {
		const char *middle = line_start(low, low + (high - low) / 2);
		const struct line line = read_line(middle, high);
		if (is_past(&line, bound))
			high = middle;
		else
			low = line.next;
	}
	return low;
}

static bool is_in_module(const struct line *line, uint64_t unused)
{
	(void)unused;
	return line->name == line->end || line->end[-1] == ']';
}

static bool is_above(const struct line *line, uint64_t address)
{
	return line->address > address;
}

void kallsyms_init(struct kallsyms *list, const char *text, size_t size)
{
	*list = (struct kallsyms){ .text = text, .end = text + size };
	list->core_end = first_line_past(text, list->end, is_in_module, 0);
	find_markers(list);
}

void kallsyms_cleanup(struct kallsyms *list)
{
	symtab_cleanup(&list->modules);
	pool_cleanup(&list->names);
}

uint64_t kallsyms_marker(const struct kallsyms *list, const char *name)
{
	return streq(name, "_text") ? list->text_start : streq(name, "_stext") ? list->stext : 0;
}

/* A function runs to the next one. The last of its kind runs to the end of its page. */
static uint32_t size_until(uint64_t start, uint64_t next, bool is_same_kind)
{
	return (uint32_t)(is_same_kind && next - start < MIB
				  ? next - start
				  : MIN(next - start, PAGE - start % PAGE));
}

bool kallsyms_find_in_core(struct kallsyms *list, uint64_t address, struct symbol *symbol)
{
	enum { MOST_ALIASES = 64 };
	AUTO(symtab) struct symtab aliases = { 0 };
	if (!list->text || (list->text_end && address >= list->text_end &&
			    (address < list->init_start || address >= list->init_end)))
		return false;
	const char *at = first_line_past(list->text, list->core_end, is_above, address);
	const uint64_t next =
		at < list->core_end ? read_line(at, list->core_end).address : UINT64_MAX;
	for (uint64_t start = 0, count = 0; at > list->text && count < MOST_ALIASES; count++) {
		at = line_start(list->text, at - 1);
		const struct line line = read_line(at, list->core_end);
		if (start && line.address != start)
			break;
		start = line.address;
		if (!is_function(&line))
			continue;
		symtab_add(&aliases, symbol_of(list, &line));
		vec_last(&aliases.symbols)->size = size_until(start, next, true);
	}
	const struct symbol *best = symtab_find(&aliases, address);
	if (best)
		*symbol = *best;
	return best != NULL;
}

const char *kallsyms_module_of(const struct symbol *symbol)
{
	return symbol->name + strlen(symbol->name) + 1;
}

const struct symtab *kallsyms_modules(struct kallsyms *list)
{
	if (list->has_read_modules)
		return &list->modules;
	list->has_read_modules = true;
	for (const char *at = list->core_end; at < list->end;) {
		const struct line line = read_line(at, list->end);
		if (is_function(&line))
			symtab_add(&list->modules, symbol_of(list, &line));
		at = line.next;
	}
	symtab_sort(&list->modules);
	const struct symbol *next = NULL;
	for (size_t i = list->modules.symbols.len; i--;) {
		struct symbol *symbol = &list->modules.symbols.at[i];
		if (i + 1 < list->modules.symbols.len && symbol[1].start != symbol->start)
			next = &symbol[1];
		symbol->size = size_until(
			symbol->start, next ? next->start : UINT64_MAX,
			next && streq(kallsyms_module_of(symbol), kallsyms_module_of(next)));
	}
	return &list->modules;
}
