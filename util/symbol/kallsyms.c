#include "symbol/kallsyms.h"

enum { PAGE = 4096 };

static char *read_address(char *at, uint64_t *address)
{
	for (*address = 0; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++)
		*address = *address << 4 | (uint64_t)((*at & 15) + (*at >> 6) * 9);
	return at;
}

static uint64_t *marker_named(struct kallsyms *list, const char *name)
{
	if (name[0] != '_' || name[1] == '_')
		return NULL;
	return streq(name, "_text")	   ? &list->text_start
	       : streq(name, "_stext")	   ? &list->stext
	       : streq(name, "_etext")	   ? &list->text_end
	       : streq(name, "_sinittext") ? &list->init_start
	       : streq(name, "_einittext") ? &list->init_end
					   : NULL;
}

/* Rewrites "ADDRESS T name\t[module]" in place, so that the byte before the name tells whether a
 * module follows. */
static void read_line(struct kallsyms *list, char *line, char *end)
{
	uint64_t address;
	char *type = read_address(line, &address) + 1;
	if (end > line && end[-1] == '\r')
		end--;
	if (!address || end - type < 3)
		return;
	char *name = type + 2,
	     *tab = end[-1] == ']' ? memchr(name, '\t', (size_t)(end - name)) : NULL;
	*end = '\0';
	name[-1] = (char)(tab != NULL);
	if (tab)
		*tab = '\0';
	uint64_t *marker = tab ? NULL : marker_named(list, name);
	if (marker)
		*marker = address;
	else if (((*type | 0x20) == 't' || (*type | 0x20) == 'w') && *name != '$')
		symtab_add(&list->functions, (struct symbol){ address, name, 0,
							      *type == 'T'   ? SCOPE_GLOBAL
							      : *type == 't' ? SCOPE_LOCAL
									     : SCOPE_WEAK,
							      false });
}

const char *kallsyms_module_of(const struct symbol *symbol)
{
	return symbol->name[-1] ? symbol->name + strlen(symbol->name) + 1 : "";
}

/* A function runs to the next one. The last of its kind runs to the end of its page. */
static void set_sizes(struct kallsyms *list)
{
	const struct symbol *next = NULL;
	for (size_t i = list->functions.symbols.len; i--;) {
		struct symbol *symbol = &list->functions.symbols.at[i];
		if (i + 1 < list->functions.symbols.len && symbol[1].start != symbol->start)
			next = &symbol[1];
		const uint64_t gap = next ? next->start - symbol->start : UINT64_MAX;
		const bool has_neighbour =
			gap < MIB && streq(kallsyms_module_of(symbol), kallsyms_module_of(next));
		symbol->size =
			(uint32_t)(has_neighbour ? gap : MIN(gap, PAGE - symbol->start % PAGE));
	}
}

void kallsyms_parse(struct kallsyms *list, byte_buf *text)
{
	*list = (struct kallsyms){ .text = *text };
	*text = (byte_buf){ 0 };
	buf_char(&list->text, '\n');
	vec_reserve(&list->functions.symbols, list->text.len / 40);
	char *const end = list->text.at + list->text.len;
	for (char *line = list->text.at, *line_end; line < end; line = line_end + 1) {
		line_end = memchr(line, '\n', (size_t)(end - line));
		read_line(list, line, line_end);
	}
	symtab_sort(&list->functions);
	set_sizes(list);
}

void kallsyms_cleanup(struct kallsyms *list)
{
	vec_free(&list->text);
	symtab_cleanup(&list->functions);
}

uint64_t kallsyms_marker(const struct kallsyms *list, const char *name)
{
	return streq(name, "_text") ? list->text_start : streq(name, "_stext") ? list->stext : 0;
}

bool kallsyms_in_core(const struct kallsyms *list, uint64_t address)
{
	const uint64_t start = list->text_start ? list->text_start : list->stext;
	if (!list->text_end)
		return address >= start;
	return (address >= start && address < list->text_end) ||
	       (address >= list->init_start && address < list->init_end);
}
