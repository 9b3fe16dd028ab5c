#include "symbol/breakpad.h"

#include <ctype.h>
#include <strings.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"

/* The two tables point at the names in the file, which end at a newline. */
struct breakpad {
	struct mapped_file file;
	struct symtab functions, publics;
	struct idmap place_by_number; /* of FILE and INLINE_ORIGIN names, by kind and number */
	VEC(const char *) places;
	struct pool names;
};

struct debug_id breakpad_debug_id(const struct build_id *id)
{
	static const uint8_t order[16] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	struct debug_id result;
	for (size_t i = 0; i < sizeof(order); i++)
		snprintf(result.text + 2 * i, 4, "%02X0", id->bytes[order[i]]);
	return result;
}

static const char *end_of(const struct breakpad *file)
{
	return (const char *)file->file.data + file->file.size;
}

/* The file is known to end in a newline. */
static const char *next_line(const struct breakpad *file, const char *at)
{
	return (const char *)memchr(at, '\n', (size_t)(end_of(file) - at)) + 1;
}

static bool take_word(const char **at, const char *word)
{
	size_t length = 0;
	while (word[length] && (*at)[length] == word[length])
		length++;
	*at += word[length] ? 0 : length;
	return !word[length];
}

static uint64_t take_number(const char **at, unsigned base)
{
	uint64_t value = 0;
	for (; isxdigit((unsigned char)**at); (*at)++)
		value = value * base + (uint64_t)((**at & 15) + (**at >> 6) * 9);
	*at += **at == ' ';
	return value;
}

static void index_line(struct breakpad *file, const char *at)
{
	const bool is_function = take_word(&at, "FUNC ");
	if (is_function || take_word(&at, "PUBLIC ")) {
		take_word(&at, "m ");
		const uint64_t start = take_number(&at, 16),
			       size = is_function ? take_number(&at, 16) : UINT32_MAX;
		take_number(&at, 16);
		symtab_add(is_function ? &file->functions : &file->publics,
			   (struct symbol){ start, at, (uint32_t)MIN(size, UINT32_MAX),
					    SCOPE_GLOBAL, !is_function });
		return;
	}
	const bool is_file = take_word(&at, "FILE ");
	if (is_file || take_word(&at, "INLINE_ORIGIN ")) {
		*idmap_entry(&file->place_by_number, take_number(&at, 10), is_file) =
			(uint32_t)file->places.len;
		vec_push(&file->places, at);
	}
}

struct debug_id breakpad_stated_id(const char *head)
{
	struct debug_id id;
	if (sscanf(head + bom_size(head, strlen(head)), "MODULE %*s %*s %33s", id.text) != 1)
		id.text[0] = '\0';
	for (char *c = id.text; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	return id;
}

struct error *breakpad_open(int fd, const struct build_id *id, struct breakpad **result)
{
	AUTO(fd) int owned = fd;
	AUTO(breakpad) struct breakpad *file = NEW(struct breakpad);
	TRY(mapped_file_open(fd, &file->file));
	AUTO(heap)
	char *head =
		cursor_copy_text(cursor_over(file->file.data, MIN(file->file.size, 512), false));
	const struct debug_id stated = breakpad_stated_id(head);
	if (!*stated.text)
		return error_new("not a Breakpad symbol file");
	if (!streq(stated.text, breakpad_debug_id(id).text))
		return error_new("it is another build: its id is %s, and the recording's is %s",
				 stated.text, breakpad_debug_id(id).text);
	if (end_of(file)[-1] != '\n')
		return error_new("it is cut short");
	for (const char *at = (const char *)file->file.data; at < end_of(file);
	     at = next_line(file, at))
		if (*at >= 'F' && *at <= 'P')
			index_line(file, at);
	symtab_sort(&file->functions);
	symtab_sort(&file->publics);
	*result = TAKE(file);
	return NULL;
}

void breakpad_close(struct breakpad *file)
{
	mapped_file_cleanup(&file->file);
	symtab_cleanup(&file->functions);
	symtab_cleanup(&file->publics);
	idmap_cleanup(&file->place_by_number);
	vec_free(&file->places);
	pool_cleanup(&file->names);
	free(file);
}

/* Drops a closing list of parameters, as names from ELF files have none. */
static size_t without_parameters(const char *name, size_t length)
{
	size_t end = length, depth = 0;
	if (end > 6 && memcmp(name + end - 6, " const", 6) == 0)
		end -= 6;
	if (!end || name[end - 1] != ')')
		return length;
	while (end-- && (depth += (size_t)(name[end] == ')') - (name[end] == '(')))
		;
	return depth || !end ? length : end;
}

static const char *keep_name(struct breakpad *file, const char *at, bool is_function)
{
	size_t length = (size_t)(next_line(file, at) - at) - 1;
	length -= length && at[length - 1] == '\r';
	return pool_str(
		&file->names,
		pool_add(&file->names, at, is_function ? without_parameters(at, length) : length));
}

static const struct symbol *function_at(const struct breakpad *file, uint64_t address)
{
	const struct symbol *function = symtab_before(&file->functions, address);
	return function && address - function->start < function->size ? function : NULL;
}

bool breakpad_find(struct breakpad *file, uint64_t address, struct symbol *symbol)
{
	const struct symbol *found = function_at(file, address),
			    *earlier = symtab_before(&file->functions, address);
	if (!found && (!(found = symtab_before(&file->publics, address)) ||
		       (earlier && earlier->start >= found->start)))
		return false;
	*symbol = *found;
	symbol->name = keep_name(file, found->name, true);
	return true;
}

static const char *numbered_name(struct breakpad *file, uint64_t number, bool is_file)
{
	const uint32_t place = idmap_get(&file->place_by_number, number, is_file);
	return place == NO_ID ? NULL : keep_name(file, file->places.at[place], !is_file);
}

static bool take_ranges(const char **at, uint64_t address, size_t most)
{
	for (; most && isxdigit((unsigned char)**at); most--) {
		const uint64_t start = take_number(at, 16), size = take_number(at, 16);
		if (address - start < size)
			return true;
	}
	return false;
}

void breakpad_trace(struct breakpad *file, uint64_t address, bool wants_inlines,
		    source_frame_vec *frames)
{
	const struct symbol *function = function_at(file, address);
	AUTO(vec)
	source_frame_vec calls = {
		0
	}; /* outermost first, each with the place that it was called from */
	struct source_frame frame = { 0 };
	for (const char *line = function ? next_line(file, function->name) : end_of(file);
	     line < end_of(file); line = next_line(file, line)) {
		const char *at = line;
		if (take_word(&at, "INLINE ")) {
			const uint64_t depth = take_number(&at, 10),
				       call_line = take_number(&at, 10),
				       call_file = take_number(&at, 10),
				       origin = take_number(&at, 10);
			if (wants_inlines && depth == calls.len &&
			    take_ranges(&at, address, SIZE_MAX))
				vec_push(&calls, { numbered_name(file, origin, false),
						   numbered_name(file, call_file, true),
						   (uint32_t)call_line });
		} else if (isupper((unsigned char)*at) && !take_word(&at, "INLINE_ORIGIN ")) {
			break;
		} else if (at == line && take_ranges(&at, address, 1)) {
			frame.line = (uint32_t)take_number(&at, 10);
			frame.file = numbered_name(file, take_number(&at, 10), true);
		}
	}
	while (calls.len--) {
		frame.name = calls.at[calls.len].name;
		if (frame.name)
			vec_push(frames, frame);
		frame = (struct source_frame){ NULL, calls.at[calls.len].file,
					       calls.at[calls.len].line };
	}
	vec_push(frames, frame);
}

void breakpad_code_range(const struct breakpad *file, uint64_t *start, uint64_t *end)
{
	const struct symtab *const tables[] = { &file->functions, &file->publics };
	*start = UINT64_MAX;
	*end = 0;
	array_each(table, tables) {
		if (!(*table)->symbols.len)
			continue;
		const struct symbol *last = vec_last(&(*table)->symbols);
		*start = MIN(*start, (*table)->symbols.at[0].start);
		*end = MAX(*end, last->start + (last->is_label ? 1 : last->size));
	}
}
