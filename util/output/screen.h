/* A full-screen terminal, through ncursesw. It restores the terminal on closing, and on fatal
 * signals. */
#pragma once
#include "base/error.h"

struct screen;
enum style { STYLE_PLAIN, STYLE_BAR, STYLE_CURSOR, STYLE_HOT, STYLE_WARM, STYLE_FAINT };

/* Other keys are their characters. */
enum key {
	KEYS_ESCAPE = 27,
	KEYS_UP = 0x110000,
	KEYS_DOWN,
	KEYS_LEFT,
	KEYS_RIGHT,
	KEYS_PAGE_UP,
	KEYS_PAGE_DOWN,
	KEYS_HOME,
	KEYS_END,
	KEYS_ERASE,
	KEYS_OTHER,
	KEYS_GONE
};

MUST_USE struct error *screen_open(struct screen **result);
void screen_close(struct screen *screen);
DEFINE_AUTO(screen, struct screen, screen_close)

/* Starts a new picture, and returns its height. */
size_t screen_clear(struct screen *screen);
/* Escapes the text, leaves out its first `skipped` columns, and cuts it at the edge. */
void screen_line(struct screen *screen, size_t y, enum style style, const char *text,
		 size_t skipped);
/* Shows the picture, and waits. A change of size is KEYS_OTHER. */
uint32_t screen_key(struct screen *screen);

/* A position in a list that is longer than the screen. */
struct scroll {
	size_t cursor, top;
};
/* Applies a key that moves, and keeps the cursor in the list and in sight. */
void scroll_move(struct scroll *scroll, uint32_t key, size_t count, size_t height);
