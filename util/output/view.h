/* What `report` shows, and the formats that it can take. */
#pragma once

#include "base/file.h"
#include "profile/rows.h"

enum graph_type { GRAPH_NONE, GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED, GRAPH_TREE };
enum graph_order { ORDER_USUAL, ORDER_CALLER, ORDER_CALLEE };
enum graph_value { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT };

struct graph_options {
	enum graph_type type;
	enum graph_order order;
	enum graph_value value;
	double threshold;  /* lighter branches are left out */
	size_t line_limit; /* for each row; 0 is none */
};

struct view {
	struct selection selection; /* its event is the one for formats that show only one */
	bool event_was_named;	    /* then the other formats show only that one too */
	struct rows_options rows;
	struct graph_options graph;
	bool shows_samples, shows_period;
	size_t threads; /* 0: one for each CPU */
};

/* Adds the words of perf's -g, such as "graph,0.5,caller". */
MUST_USE struct error *graph_options_parse(const char *text, struct graph_options *graph);
/* Whether a format with a section for each event has one for `event`. */
bool view_has_event(const struct view *view, uint32_t event, bool joins_core_types);
/* A loop over those events starts with the first of these, and goes on while the second holds. */
struct selection view_before_events(const struct view *view, bool joins_core_types);
bool view_next_event(const struct view *view, struct selection *selection);

void write_table(const struct view *view, struct sink *out);
void write_json(const struct view *view, struct sink *out);
void write_csv(const struct view *view, struct sink *out);
void write_folded(const struct view *view, struct sink *out);
void write_svg(const struct view *view, struct sink *out);
/* These need DETAIL_PID and DETAIL_TID, and all but pprof need DETAIL_TIMELINE. */
void write_html(const struct view *view, struct sink *out);
void write_pprof(const struct view *view, struct sink *out);
void write_firefox(const struct view *view, struct sink *out);
void write_speedscope(const struct view *view, struct sink *out);
void write_html_difference(const struct selection *old, const struct selection *new,
			   const note_vec *notes, byte_buf *out);
/* The event of a format that shows one. Free the name. */
struct profile_event view_event(const struct view *view, char **name);

/* A name as one frame of a folded stack. */
void buf_folded_frame(byte_buf *out, const char *name);
/* A name as one CSV cell, which no spreadsheet will run as a formula. */
void buf_csv_cell(byte_buf *out, const char *text);
/* The lines of --header. */
void write_header(const struct recording *recording, const struct time_range *sampled,
		  byte_buf *out);
