#include "output/screen.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <wchar.h>

#include "base/library.h"
#include "base/text.h"
#include "cli/console.h"

#define CURSES_FUNCTIONS(each)                                                                 \
	each(newterm) each(delscreen) each(endwin) each(newwin) each(cbreak) each(noecho)      \
		each(keypad) each(curs_set) each(set_escdelay) each(start_color)               \
			each(use_default_colors) each(init_pair) each(werase) each(getmaxx)    \
				each(getmaxy) each(wattr_set) each(mvwaddnwstr) each(mvwhline) \
					each(wget_wch)
DEFINE_LIBRARY(curses, "libncursesw.so.6", "libncursesw6", CURSES_FUNCTIONS)

struct screen {
	struct curses api;
	FILE *keyboard;
	SCREEN *terminal;
	WINDOW *window;
	bool has_colour;
};

struct error *screen_open(struct screen **result)
{
	struct screen *screen = *result = NEW(struct screen);
	const struct curses *api = &screen->api;
	TRY(curses_load(&screen->api));
	/* Standard input may be the recording. */
	screen->keyboard =
		isatty(STDIN_FILENO) ? fdopen(dup(STDIN_FILENO), "r") : fopen("/dev/tty", "re");
	screen->terminal = screen->keyboard ? api->newterm(NULL, stdout, screen->keyboard) : NULL;
	if (!screen->terminal)
		return error_hint(error_new("this terminal cannot show the browser"),
				  "check TERM, or use --stdio");
	/* ncurses cleans up after SIGINT and SIGTERM only. */
	signal(SIGQUIT, SIG_IGN);
	screen->window = must_have(api->newwin(0, 0, 0, 0));
	api->cbreak();
	api->noecho();
	api->keypad(screen->window, true);
	api->curs_set(0);
	api->set_escdelay(25);
	screen->has_colour = wants_colour(STDOUT_FILENO) && api->start_color() == OK &&
			     api->use_default_colors() == OK;
	api->init_pair(STYLE_HOT, COLOR_RED, -1);
	api->init_pair(STYLE_WARM, COLOR_GREEN, -1);
	return NULL;
}

void screen_close(struct screen *screen)
{
	if (screen->terminal) {
		screen->api.endwin();
		screen->api.delscreen(screen->terminal);
	}
	if (screen->keyboard)
		fclose(screen->keyboard);
	free(screen);
}

size_t screen_clear(struct screen *screen)
{
	screen->api.werase(screen->window);
	return (size_t)screen->api.getmaxy(screen->window);
}

void screen_line(struct screen *screen, size_t y, enum style style, const char *text,
		 size_t skipped)
{
	static const attr_t looks[] = {
		[STYLE_BAR] = A_BOLD, [STYLE_CURSOR] = A_REVERSE, [STYLE_FAINT] = A_DIM
	};
	const size_t width = (size_t)screen->api.getmaxx(screen->window);
	const bool is_coloured = screen->has_colour && (style == STYLE_HOT || style == STYLE_WARM);
	AUTO(vec) byte_buf inert = { 0 };
	AUTO(vec) VEC(wchar_t) shown = { 0 };
	size_t column = 0;
	buf_text(&inert, text);
	for (const char *at = buf_cstr(&inert); *at;) {
		uint32_t code;
		at += utf8_decode(at, &code);
		const int own = wcwidth((wchar_t)code);
		if (column + (size_t)abs(own) > skipped + width)
			break;
		if (column >= skipped)
			vec_push(&shown, own < 0 ? L'?' : (wchar_t)code);
		column += (size_t)abs(own);
	}
	screen->api.wattr_set(screen->window, looks[style], (short)(is_coloured ? style : 0), NULL);
	screen->api.mvwhline(screen->window, (int)y, 0, ' ' | looks[style], (int)width);
	if (shown.len)
		screen->api.mvwaddnwstr(screen->window, (int)y, 0, shown.at, (int)shown.len);
}

uint32_t screen_key(struct screen *screen)
{
	static const uint32_t known[][2] = {
		{ KEY_UP, KEYS_UP },	       { KEY_DOWN, KEYS_DOWN },
		{ KEY_LEFT, KEYS_LEFT },       { KEY_RIGHT, KEYS_RIGHT },
		{ KEY_PPAGE, KEYS_PAGE_UP },   { KEY_NPAGE, KEYS_PAGE_DOWN },
		{ KEY_HOME, KEYS_HOME },       { KEY_END, KEYS_END },
		{ KEY_BACKSPACE, KEYS_ERASE }, { KEY_ENTER, '\n' }
	};
	wint_t key;
	errno = 0;
	const int kind = screen->api.wget_wch(screen->window, &key);
	if (kind == ERR)
		return errno == EINTR || errno == EILSEQ ? KEYS_OTHER : KEYS_GONE;
	if (kind != KEY_CODE_YES)
		return key == 0x7f || key == '\b' ? KEYS_ERASE : key;
	array_each(pair, known)
		if ((*pair)[0] == key)
			return (*pair)[1];
	return KEYS_OTHER;
}

void scroll_move(struct scroll *scroll, uint32_t key, size_t count, size_t height)
{
	const size_t back = key == KEYS_UP || key == 'k'     ? 1
			    : key == KEYS_PAGE_UP	     ? height
			    : key == KEYS_HOME || key == 'g' ? count
							     : 0;
	const size_t on = key == KEYS_DOWN || key == 'j'	? 1
			  : key == KEYS_PAGE_DOWN || key == ' ' ? height
			  : key == KEYS_END || key == 'G'	? count
								: 0;
	scroll->cursor =
		MIN(scroll->cursor - MIN(back, scroll->cursor) + on, count ? count - 1 : 0);
	scroll->top = MIN(scroll->top, scroll->cursor);
	if (scroll->cursor >= scroll->top + height)
		scroll->top = scroll->cursor + 1 - MAX(height, (size_t)1);
}
