/* What tprof's own processes and earlier runs hand it: frames, a monitor's stream, baselines. */
#include "buildid/entries.h"
#include "health/judge.h"
#include "output/counts.h"
#include "perfdata/format.h"
#include "record/history.h"
#include "remote/frames.h"
#include "tests/fuzz/fuzz.h"

static void read_as_stream(const uint8_t *data, size_t size)
{
	AUTO(history) struct history history = { .span_ns = 3, .most_bytes = 1024 * MIB };
	AUTO(fd) int out = open_memory_file(NULL, 0);
	const size_t step = size % 200 + 1;
	/* Only this much makes it sort out which old records it still needs. */
	const size_t rounds = size > KIB ? 160 * KIB / size : 1;
	for (size_t round = 0, now = 0; round < rounds; round++)
		for (size_t at = round ? PIPE_HEADER_SIZE : 0; at < size; at += step)
			history_add(&history, (const char *)data + at, MIN(step, size - at), now++);
	if (history_write(&history, out) != 0)
		abort();
}

static void read_as_baseline(const char *path)
{
	AUTO(results) struct results results = { .confidence = 95 };
	AUTO(vec) byte_buf text = { 0 };
	for (int copies = 0; copies < 2; copies++)
		if (error_discard(results_load_baseline(&results, path)))
			return;
	results_compare(&results);
	write_counts_table(&results, &text);
	write_counts_json(&results, &text);
	write_counts_csv(&results, &text);
}

static void read_as_windows(char *text)
{
	const struct health_limits limits = USUAL_HEALTH_LIMITS;
	struct judge judge;
	struct window window;
	judge_init(&judge, &limits);
	for (char *line; (line = strsep(&text, "\n"));)
		if (window_decode(line, &window))
			judge_add(&judge, &window);
	judge_finish(&judge);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(fuzz_file) struct fuzz_file file = fuzz_file_of(data, size);
	AUTO(vec) byte_buf frame = { 0 };
	AUTO(heap) char *text = must_strndup((const char *)data, size);
	AUTO(heap) char *path = NULL;
	struct cache_key key;
	while (frame_receive(file.fd, &frame) != FRAME_NONE)
		continue;
	read_as_stream(data, size);
	read_as_baseline(file.path);
	if (cache_parse_entry_name(text, &key, &path)) {
		AUTO(heap) char *place = cache_file_path("/absent", &key, CACHE_ELF);
		if (strstr(place, "/../"))
			abort();
	}
	read_as_windows(text);
	return 0;
}
