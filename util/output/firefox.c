/* The Firefox Profiler's processed format, version 48, which the profiler upgrades as it loads. */
#include "output/json.h"
#include "output/view.h"
#include "profile/flame.h"
#include "profile/threads.h"

enum { CATEGORY_USER = 1, CATEGORY_KERNEL };

/* Gives a thread's own numbers to the things that it uses. */
struct numbering {
	u32_vec local; /* one more than the number, or 0 */
	u32_vec used;
};

static uint32_t number_of(struct numbering *numbering, uint32_t id)
{
	if (!numbering->local.at[id]) {
		vec_push(&numbering->used, id);
		numbering->local.at[id] = (uint32_t)numbering->used.len;
	}
	return numbering->local.at[id] - 1;
}

static void numbering_reset(struct numbering *numbering)
{
	while (numbering->used.len)
		numbering->local.at[numbering->used.at[--numbering->used.len]] = 0;
}

struct exporter {
	const struct profile *profile;
	struct sink *out;
	struct json json;
	struct flame flame;
	u32_vec ends, path;
	struct numbering nodes, frames;
	u64_vec column;
	bool is_time;
};

/* Numbers the callers first, as the format requires. The root, a command's name, is left out. */
static uint32_t stack_of(struct exporter *exporter, uint32_t end)
{
	const struct flame_node *nodes = exporter->flame.nodes.at;
	for (uint32_t node = end; nodes[node].parent != NO_ID && !exporter->nodes.local.at[node];
	     node = nodes[node].parent)
		vec_push(&exporter->path, node);
	while (exporter->path.len)
		number_of(&exporter->nodes, exporter->path.at[--exporter->path.len]);
	return exporter->nodes.local.at[end] - 1;
}

static void end_column(struct exporter *exporter, const char *key)
{
	json_numbers(&exporter->json, key, &exporter->column);
	exporter->column.len = 0;
	sink_step(exporter->out);
}

static void constant_column(struct exporter *exporter, const char *key, const char *value,
			    size_t length)
{
	json_open(&exporter->json, key, '[');
	for (size_t i = 0; i < length; i++) {
		json_key(&exporter->json, NULL);
		buf_str(exporter->json.out, value);
	}
	json_close(&exporter->json, ']');
}

static void add_milliseconds(struct json *json, uint64_t ns)
{
	json_key(json, NULL);
	buf_decimal(json->out, ns / NS_PER_MS, 0, ' ');
	buf_char(json->out, '.');
	buf_decimal(json->out, ns % NS_PER_MS, 6, '0');
}

static void write_samples(struct exporter *exporter, const struct profile_thread *thread)
{
	const struct profile *profile = exporter->profile;
	struct json *json = &exporter->json;
	json_open(json, "samples", '{');
	json_unsigned(json, "length", thread->moments.len);
	vec_each(index, &thread->moments)
		vec_push(&exporter->column,
			 stack_of(exporter, exporter->ends.at[profile->timeline.at[*index].entry]));
	end_column(exporter, "stack");
	json_open(json, "time", '[');
	uint64_t latest = 0;
	vec_each(index, &thread->moments) {
		latest = MAX(latest, profile->timeline.at[*index].time);
		add_milliseconds(json, latest);
		sink_step(exporter->out);
	}
	json_close(json, ']');
	json_string(json, "weightType", exporter->is_time ? "tracing-ms" : "samples");
	json_open(json, "weight", '[');
	vec_each(index, &thread->moments) {
		const uint64_t weight = weigh(profile, 1, profile->timeline.at[*index].period);
		if (exporter->is_time)
			add_milliseconds(json, weight);
		else
			json_unsigned(json, NULL, weight);
		sink_step(exporter->out);
	}
	json_close(json, ']');
	json_close(json, '}');
}

static uint64_t category_of(const struct exporter *exporter, uint32_t frame)
{
	return after_prefix(exporter->flame.frames.at[frame].dso, "[kernel") ? CATEGORY_KERNEL
									     : CATEGORY_USER;
}

static void write_stacks(struct exporter *exporter)
{
	const struct flame_node *nodes = exporter->flame.nodes.at;
	struct json *json = &exporter->json;
	json_open(json, "stackTable", '{');
	json_unsigned(json, "length", exporter->nodes.used.len);
	json_open(json, "prefix", '[');
	vec_each(node, &exporter->nodes.used) {
		const uint32_t parent = exporter->nodes.local.at[nodes[*node].parent];
		if (parent)
			json_unsigned(json, NULL, parent - 1);
		else
			json_string(json, NULL, NULL);
	}
	json_close(json, ']');
	vec_each(node, &exporter->nodes.used)
		vec_push(&exporter->column, number_of(&exporter->frames, nodes[*node].frame));
	end_column(exporter, "frame");
	vec_each(node, &exporter->nodes.used)
		vec_push(&exporter->column, category_of(exporter, nodes[*node].frame));
	end_column(exporter, "category");
	constant_column(exporter, "subcategory", "0", exporter->nodes.used.len);
	json_close(json, '}');
}

/* `columns` holds keys and the values that fill them, in turn, and ends with NULL. */
static void open_table(struct exporter *exporter, const char *key, size_t length,
		       const char *const *columns)
{
	json_open(&exporter->json, key, '{');
	json_unsigned(&exporter->json, "length", length);
	for (; *columns; columns += 2)
		constant_column(exporter, columns[0], columns[1], length);
}

static void counting_column(struct exporter *exporter, const char *key, size_t first, size_t length)
{
	for (size_t i = 0; i < length; i++)
		vec_push(&exporter->column, first + i);
	end_column(exporter, key);
}

/* Frames, functions and the first strings have the same numbers. The binaries' names follow. */
static void write_functions(struct exporter *exporter)
{
	const u32_vec *frames = &exporter->frames.used;
	struct json *json = &exporter->json;
	AUTO(pool) struct pool binaries = { 0 };
	open_table(exporter, "frameTable", frames->len,
		   (const char *const[]){ "address", "-1", "inlineDepth", "0", "subcategory", "0",
					  "nativeSymbol", "null", "innerWindowID", "0",
					  "implementation", "null", "line", "null", "column",
					  "null", NULL });
	counting_column(exporter, "func", 0, frames->len);
	vec_each(frame, frames)
		vec_push(&exporter->column, category_of(exporter, *frame));
	end_column(exporter, "category");
	json_close(json, '}');
	open_table(exporter, "funcTable", frames->len,
		   (const char *const[]){ "isJS", "false", "relevantForJS", "false", "fileName",
					  "null", "lineNumber", "null", "columnNumber", "null",
					  NULL });
	counting_column(exporter, "name", 0, frames->len);
	vec_each(frame, frames)
		vec_push(&exporter->column,
			 pool_add_str(&binaries, exporter->flame.frames.at[*frame].dso));
	end_column(exporter, "resource");
	json_close(json, '}');
	open_table(exporter, "resourceTable", binaries.items.len,
		   (const char *const[]){ "lib", "null", "host", "null", "type", "0", NULL });
	counting_column(exporter, "name", frames->len, binaries.items.len);
	json_close(json, '}');
	json_open(json, "stringArray", '[');
	vec_each(frame, frames)
		json_string(json, NULL, exporter->flame.frames.at[*frame].name);
	for (uint32_t id = 0; id < binaries.items.len; id++)
		json_string(json, NULL, pool_str(&binaries, id));
	json_close(json, ']');
}

static void write_thread(struct exporter *exporter, const struct profile_thread *thread)
{
	struct json *json = &exporter->json;
	json_open_row(json);
	json_string(json, "name", thread->comm);
	if (thread->pid == thread->tid)
		json_string(json, "processName", thread->comm);
	json_bool(json, "isMainThread", thread->pid == thread->tid);
	buf_printf(json->out, ",\"pid\":\"%d\",\"tid\":%d", thread->pid, thread->tid);
	buf_str(json->out,
		",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":"
		"null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
		"\"markers\":{\"length\":0,\"category\":[],\"data\":[],\"name\":[],\"phase\":[],"
		"\"startTime\":[],\"endTime\":[]},"
		"\"nativeSymbols\":{\"length\":0,\"address\":[],\"functionSize\":[],\"libIndex\":[]"
		",\"name\":[]}");
	write_samples(exporter, thread);
	write_stacks(exporter);
	write_functions(exporter);
	json_close(json, '}');
	numbering_reset(&exporter->nodes);
	numbering_reset(&exporter->frames);
}

void write_firefox(const struct view *view, struct sink *out)
{
	struct exporter exporter = { .profile = view->selection.profile,
				     .out = out,
				     .json.out = &out->buf };
	struct json *json = &exporter.json;
	AUTO(threads) struct threads threads = { 0 };
	AUTO(heap) char *event_name = NULL;
	const struct profile_event event = view_event(view, &event_name);
	exporter.is_time = event.counts_time && exporter.profile->weight == WEIGHT_PERIOD;
	threads_build(&threads, &view->selection);
	flame_add(&exporter.flame, &view->selection, &exporter.ends);
	vec_cover(&exporter.nodes.local, exporter.flame.nodes.len);
	vec_cover(&exporter.frames.local, exporter.flame.frames.len);
	json_open(json, NULL, '{');
	json_open(json, "meta", '{');
	json_string(json, "product", event_name);
	json_real(json, "interval",
		  event.counts_time && event.all_samples
			  ? MAX((double)event.all_period / (double)event.all_samples / 1e6, 0.001)
			  : 1);
	buf_str(json->out,
		",\"startTime\":0,\"processType\":0,\"stackwalk\":1,\"version\":27,"
		"\"preprocessedProfileVersion\":48,\"symbolicated\":true,\"markerSchema\":[],"
		"\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,\"categories\":["
		"{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},{\"name\":"
		"\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
		"{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}]},"
		"\"libs\":[]");
	json_open(json, "threads", '[');
	vec_each(thread, &threads.all)
		write_thread(&exporter, thread);
	buf_str(json->out, "]}\n");
	u32_vec *const lists[] = { &exporter.ends,	   &exporter.path,
				   &exporter.nodes.local,  &exporter.nodes.used,
				   &exporter.frames.local, &exporter.frames.used };
	array_each(list, lists)
		vec_free(*list);
	vec_free(&exporter.column);
	flame_cleanup(&exporter.flame);
}
