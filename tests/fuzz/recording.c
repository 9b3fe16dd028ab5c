/* A recording, through the parser, the machine, the unwinder and the views. */
#include <errno.h>

#include "health/replay.h"
#include "output/health.h"
#include "output/script.h"
#include "output/view.h"
#include "tests/fuzz/fuzz.h"

static void report(struct session *session, struct sink *out)
{
	AUTO(profile) struct profile profile;
	profile_init(&profile, WEIGHT_PERIOD);
	struct view view = { .selection = { &profile, 0, true, NULL },
			     .rows = { .has_children = true, .keeps_occurrences = true },
			     .graph.type = GRAPH_ABSOLUTE };
	if (error_discard(sort_order_parse("+cpu,tid", &view.rows.order)) ||
	    error_discard(profile_add_session(
		    &profile, session, DETAIL_CALLERS | DETAIL_CPU | DETAIL_TID | DETAIL_TIMELINE)))
		return;
	write_header(session->recording, &session->sampled, &out->buf);
	write_table(&view, out);
	write_json(&view, out);
	write_folded(&view, out);
	view.selection.event = profile.events.len ? 0 : NO_ID;
	write_html(&view, out);
	write_svg(&view, out);
	write_pprof(&view, out);
	write_firefox(&view, out);
	write_speedscope(&view, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(fuzz_file) struct fuzz_file file = fuzz_file_of(data, size);
	const struct session_options options = { .threads = 1 };
	const struct health_limits limits = USUAL_HEALTH_LIMITS;
	AUTO(assessment) struct assessment assessment = { 0 };
	AUTO(vec) byte_buf verdict = { 0 };
	if (!memmem(data, size, "print fmt", strlen("print fmt")) &&
	    !error_discard(health_replay(file.path, &(struct replay_options){ .limits = &limits },
					 &assessment)))
		write_health_text(&assessment, &verdict);
	for (int pass = 0; pass < 3; pass++) {
		AUTO(session) struct session *session = NULL;
		AUTO(fd) int nowhere = open_memory_file(NULL, 0);
		struct sink out = { .fd = nowhere };
		if (error_discard(session_open(file.path, &options, &session)))
			break;
		/* The formats of tracepoints are libtraceevent's to parse, which is slow to fuzz
		 * through a fork. */
		if (pass && memmem(data, size, "print fmt", strlen("print fmt")))
			break;
		if (pass == 0)
			report(session, &out);
		else
			error_free(write_script(
				session, &(struct script_options){ .is_json = pass == 2 }, &out));
		vec_free(&out.buf);
	}
	return 0;
}
