#include "output/browser.h"

#include <limits.h>
#include <wchar.h>

#include "base/text.h"
#include "cli/console.h"
#include "output/screen.h"
#include "profile/threads.h"
#include "profile/tree.h"

static const char help[] =
	"Up, Down, j, k     move; also Page Up, Page Down, Home and End\n"
	"Enter, Right       open what the function calls, or go further down a tree\n"
	"c                  open its callers\n"
	"Left               close\n"
	"<, >               scroll sideways\n"
	"/                  show only functions whose names hold a text\n"
	"t                  show only one thread\n"
	"d                  show only this row's binary, or all again\n"
	"Escape             drop those filters\n"
	"s                  rank by own cost or by total\n"
	"Tab                the next event\n"
	"a                  annotate the function\n"
	"!                  notes on missing names and cut stacks\n"
	"q                  go back, or quit\n";

/* A row of the report, or a node of the tree that is open below one. */
struct line {
	const struct row *row;
	struct tree *tree; /* a row's line owns it */
	struct tree_node node;
	uint32_t indent; /* 0 for a row */
	bool is_open;
};
typedef VEC(struct line) line_vec;

struct browser {
	struct screen *screen;
	struct annotator *annotator;
	struct view view;
	struct rows rows;
	line_vec lines;
	struct scroll scroll;
	size_t sideways;
	byte_buf search;
	const char *thread_name;
	uint32_t only_dso;
	bool by_total, is_typing;
};

/* Returns the line that Enter chose, or SIZE_MAX. It cuts `text` into its lines. */
static size_t show_text(struct screen *screen, const char *title, byte_buf *text)
{
	AUTO(vec) VEC(const char *) lines = { 0 };
	struct scroll scroll = { 0 };
	size_t sideways = 0;
	for (char *rest = buf_cstr(text); rest && *rest;)
		vec_push(&lines, strsep(&rest, "\n"));
	for (uint32_t key = 0;
	     key != 'q' && key != KEYS_ESCAPE && key != KEYS_LEFT && key != KEYS_GONE;
	     key = screen_key(screen)) {
		const size_t height = screen_clear(screen) - 1;
		if (key == '\n')
			return lines.len ? scroll.cursor : SIZE_MAX;
		sideways = key == '>'		    ? sideways + 16
			   : key == '<' && sideways ? sideways - 16
						    : sideways;
		scroll_move(&scroll, key, lines.len, height);
		screen_line(screen, 0, STYLE_BAR, title, 0);
		for (size_t at = scroll.top; at < MIN(lines.len, scroll.top + height); at++) {
			char *end;
			const double percent = strtod(lines.at[at], &end);
			screen_line(screen, 1 + at - scroll.top,
				    at == scroll.cursor ? STYLE_CURSOR
				    : *end != '%'	? STYLE_PLAIN
				    : percent >= 5	? STYLE_HOT
							: STYLE_WARM,
				    lines.at[at], sideways);
		}
	}
	return SIZE_MAX;
}

static const char *text_of(const struct browser *browser, uint32_t string)
{
	return profile_string(browser->view.selection.profile, string);
}

static struct function function_on(const struct browser *browser, const struct line *line)
{
	return line->indent ? browser->view.selection.profile->functions.at[line->node.function]
			    : (struct function){ line->row->values[SORT_SYMBOL],
						 line->row->values[SORT_DSO], 0 };
}

static void drop_tree(struct line *line)
{
	if (!line->indent && line->tree) {
		tree_cleanup(line->tree);
		free(TAKE(line->tree));
	}
}

static void drop_lines(struct browser *browser)
{
	vec_each(line, &browser->lines)
		drop_tree(line);
	vec_free(&browser->lines);
}

DEFINE_ORDER(own_cost_first, struct line)
{
	return a->row->period != b->row->period ? ORDER(b->row->period, a->row->period)
						: ORDER(a->row, b->row);
}

static void list_rows(struct browser *browser)
{
	drop_lines(browser);
	vec_each(row, &browser->rows.all)
		if ((browser->only_dso == NO_ID || row->values[SORT_DSO] == browser->only_dso) &&
		    strcasestr(text_of(browser, row->values[SORT_SYMBOL]),
			       buf_cstr(&browser->search)))
			vec_push(&browser->lines, { .row = row });
	if (!browser->by_total)
		vec_sort(&browser->lines, own_cost_first);
	browser->scroll = (struct scroll){ 0 };
}

static void sum_rows(struct browser *browser)
{
	drop_lines(browser);
	rows_cleanup(&browser->rows);
	rows_build(&browser->rows, &browser->view.selection, &browser->view.rows);
	list_rows(browser);
}

static void close_line(struct browser *browser, size_t at)
{
	line_vec *lines = &browser->lines;
	size_t end = at + 1;
	while (end < lines->len && lines->at[end].indent > lines->at[at].indent)
		end++;
	memmove(&lines->at[at + 1], &lines->at[end], (lines->len - end) * sizeof(struct line));
	lines->len -= end - at - 1;
	lines->at[at].is_open = false;
	drop_tree(&lines->at[at]);
}

static void open_line(struct browser *browser, size_t at, enum tree_direction direction)
{
	line_vec *lines = &browser->lines;
	AUTO(vec) tree_node_vec children = { 0 };
	close_line(browser, at);
	if (!lines->at[at].indent) {
		lines->at[at].tree = NEW(struct tree);
		tree_of_row(lines->at[at].tree, &browser->rows, lines->at[at].row, direction);
		lines->at[at].node = lines->at[at].tree->root;
	}
	lines->at[at].is_open = true;
	const struct line parent = lines->at[at];
	tree_split(parent.tree, &parent.node, &children);
	vec_reserve(lines, children.len);
	memmove(&lines->at[at + 1 + children.len], &lines->at[at + 1],
		(lines->len - at - 1) * sizeof(struct line));
	lines->len += children.len;
	for (size_t i = 0; i < children.len; i++)
		lines->at[at + 1 + i] = (struct line){ parent.row, parent.tree, children.at[i],
						       parent.indent + 1, false };
}

static double percent(const struct browser *browser, uint64_t weight)
{
	return browser->rows.whole ? 100 * (double)weight / (double)browser->rows.whole : 0;
}

static void draw_line(const struct browser *browser, size_t at)
{
	const struct line *line = &browser->lines.at[at];
	const struct function function = function_on(browser, line);
	const double own = percent(browser, row_self(&browser->rows, line->row));
	const double total = percent(browser, line->indent ? line->node.weight
							   : row_weight(&browser->rows, line->row));
	const double rank = browser->by_total ? total : own;
	AUTO(vec) byte_buf text = { 0 };
	if (line->indent)
		buf_printf(&text, "%8s%7.2f%%  %*s%s ", "", total, 2 * (int)line->indent, "",
			   line->tree->direction == TOWARDS_CALLERS ? "<-" : "->");
	else
		buf_printf(&text, "%7.2f%%%7.2f%%  %c ", own, total, line->is_open ? '-' : '+');
	buf_printf(&text, "%s  (%s)", text_of(browser, function.name),
		   text_of(browser, function.dso));
	screen_line(browser->screen, 2 + at - browser->scroll.top,
		    at == browser->scroll.cursor ? STYLE_CURSOR
		    : line->indent || rank < 0.5 ? STYLE_PLAIN
		    : rank >= 5			 ? STYLE_HOT
						 : STYLE_WARM,
		    buf_cstr(&text), browser->sideways);
}

static void draw(struct browser *browser, uint32_t key)
{
	const size_t height = screen_clear(browser->screen), room = height > 3 ? height - 3 : 0,
		     notes = browser->view.selection.profile->notes.len;
	AUTO(vec) byte_buf title = { 0 };
	AUTO(vec) byte_buf foot = { 0 };
	scroll_move(&browser->scroll, key, browser->lines.len, room);
	buf_printf(&title, "%s: %s samples", browser->rows.event_name,
		   human_count(browser->rows.samples).text);
	if (browser->view.selection.has_thread)
		buf_printf(&title, ", thread %s %d", browser->thread_name,
			   browser->view.selection.tid);
	if (browser->only_dso != NO_ID)
		buf_printf(&title, ", in %s", text_of(browser, browser->only_dso));
	if (browser->is_typing || browser->search.len)
		buf_printf(&foot, "/%s%s  ", buf_cstr(&browser->search),
			   browser->is_typing ? "_" : "");
	if (notes)
		buf_printf(&foot, "! %zu note%s  ", notes, notes == 1 ? "" : "s");
	buf_str(&foot, "Enter callees  c callers  a annotate  / search  ? keys  q quit");
	screen_line(browser->screen, 0, STYLE_BAR, buf_cstr(&title), 0);
	screen_line(browser->screen, 1, STYLE_FAINT,
		    browser->by_total ? "    Self  *Total    Function"
				      : "   *Self   Total    Function",
		    browser->sideways);
	for (size_t at = browser->scroll.top;
	     at < MIN(browser->lines.len, browser->scroll.top + room); at++)
		draw_line(browser, at);
	screen_line(browser->screen, height - 1, STYLE_FAINT, buf_cstr(&foot), 0);
}

DEFINE_ORDER(busiest_first, struct profile_thread)
{
	return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->tid, b->tid);
}

static void choose_thread(struct browser *browser)
{
	struct selection *selection = &browser->view.selection, everyone = *selection;
	AUTO(threads) struct threads threads = { 0 };
	AUTO(vec) byte_buf menu = { 0 };
	uint64_t whole = 1;
	everyone.has_thread = false;
	threads_build(&threads, &everyone);
	vec_sort(&threads.all, busiest_first);
	vec_each(thread, &threads.all)
		whole += thread->weight;
	buf_str(&menu, "All threads\n");
	vec_each(thread, &threads.all) {
		buf_printf(&menu, "%7.2f%% %8d  ",
			   100 * (double)thread->weight / (double)MAX(whole - 1, (uint64_t)1),
			   thread->tid);
		buf_text(&menu, thread->comm);
		buf_char(&menu, '\n');
	}
	const size_t chosen = show_text(browser->screen, "Choose a thread with Enter", &menu);
	if (chosen == SIZE_MAX)
		return;
	selection->has_thread = chosen > 0;
	selection->tid = chosen ? threads.all.at[chosen - 1].tid : 0;
	browser->thread_name = chosen ? threads.all.at[chosen - 1].comm : NULL;
	sum_rows(browser);
}

static void next_event(struct browser *browser)
{
	struct view everything = browser->view;
	const size_t count = everything.selection.profile->events.len;
	everything.event_was_named = false;
	for (size_t step = 1; step < count; step++) {
		const uint32_t event = (uint32_t)((everything.selection.event + step) % count);
		if (view_has_event(&everything, event, true) &&
		    !selection_has_event(&everything.selection, event)) {
			browser->view.selection.event = event;
			sum_rows(browser);
			return;
		}
	}
}

static void type_search(struct browser *browser, uint32_t key)
{
	char bytes[MB_LEN_MAX];
	const size_t size =
		key >= ' ' && key < KEYS_UP ? wcrtomb(bytes, (wchar_t)key, &(mbstate_t){ 0 }) : 0;
	byte_buf *search = &browser->search;
	browser->is_typing = key != '\n' && key != KEYS_ESCAPE;
	if (key == KEYS_ESCAPE)
		search->len = 0;
	for (bool goes_on = key == KEYS_ERASE; goes_on && search->len;)
		goes_on = (search->at[--search->len] & 0xc0) == 0x80;
	buf_add(search, bytes, size <= sizeof(bytes) ? size : 0);
	list_rows(browser);
}

static void annotate(struct browser *browser, struct function function)
{
	AUTO(vec) byte_buf text = { 0 };
	AUTO(error)
	struct error *error = browser->annotator->annotate(
		browser->annotator, text_of(browser, function.name), text_of(browser, function.dso),
		browser->rows.event_name, &text);
	if (error)
		buf_text(&text, error->message);
	show_text(browser->screen, "Annotated code; q goes back", &text);
}

static void act_on_line(struct browser *browser, uint32_t key)
{
	size_t *at = &browser->scroll.cursor;
	const struct line *line = &browser->lines.at[*at];
	const uint32_t indent = line->indent;
	if ((key == '\n' || key == KEYS_LEFT) && line->is_open) {
		close_line(browser, *at);
	} else if (key == KEYS_LEFT || key == 'c') {
		while (browser->lines.at[*at].indent &&
		       (key == 'c' || browser->lines.at[*at].indent >= indent))
			--*at;
		if (key == 'c')
			open_line(browser, *at, TOWARDS_CALLERS);
	} else if (key == '\n' || (key == KEYS_RIGHT && !line->is_open)) {
		open_line(browser, *at, TOWARDS_CALLEES);
	} else if (key == 'a') {
		annotate(browser, function_on(browser, line));
	} else if (key == 'd') {
		browser->only_dso =
			browser->only_dso == NO_ID ? function_on(browser, line).dso : NO_ID;
		list_rows(browser);
	}
}

static void act(struct browser *browser, uint32_t key)
{
	AUTO(vec) byte_buf text = { 0 };
	switch (key) {
	case '?':
		buf_str(&text, help);
		show_text(browser->screen, "Keys", &text);
		break;
	case '!':
		buf_notes(&text, &browser->view.selection.profile->notes);
		show_text(browser->screen, "Notes", &text);
		break;
	case '/':
		browser->is_typing = true;
		break;
	case '<':
	case '>':
		browser->sideways =
			key == '>' ? browser->sideways + 16
				   : browser->sideways - MIN(browser->sideways, (size_t)16);
		break;
	case 's':
		browser->by_total = !browser->by_total;
		list_rows(browser);
		break;
	case 't':
		choose_thread(browser);
		break;
	case '\t':
		next_event(browser);
		break;
	case KEYS_ESCAPE:
		browser->search.len = 0;
		browser->only_dso = NO_ID;
		browser->view.selection.has_thread = false;
		sum_rows(browser);
		break;
	default:
		if (browser->lines.len)
			act_on_line(browser, key);
	}
}

struct error *browse(const struct view *view, struct annotator *annotator)
{
	AUTO(screen) struct screen *screen = NULL;
	TRY(screen_open(&screen));
	struct browser browser = { .screen = screen,
				   .annotator = annotator,
				   .view = *view,
				   .only_dso = NO_ID,
				   .by_total = view->rows.has_children };
	browser.view.rows.order = (struct sort_order){ { SORT_DSO, SORT_SYMBOL }, 2 };
	browser.view.rows.has_children = browser.view.rows.keeps_occurrences = true;
	sum_rows(&browser);
	for (uint32_t key = 0; key != KEYS_GONE && (key != 'q' || browser.is_typing);
	     key = screen_key(screen)) {
		const bool was_typing = browser.is_typing;
		(was_typing ? type_search : act)(&browser, key);
		draw(&browser, was_typing ? 0 : key);
	}
	drop_lines(&browser);
	rows_cleanup(&browser.rows);
	vec_free(&browser.search);
	return NULL;
}
