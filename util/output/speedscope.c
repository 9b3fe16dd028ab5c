/* speedscope's own format: one sampled profile for each thread, in the order of time. */
#include "output/json.h"
#include "output/view.h"
#include "profile/threads.h"

struct stack_texts {
	const struct profile *profile;
	VEC(struct interned)
	by_list; /* its functions from the outermost, each with a comma after it */
	struct arena arena;
	byte_buf scratch;
};

static void add_list(struct stack_texts *texts, uint32_t list, byte_buf *out)
{
	struct interned *text = &texts->by_list.at[list];
	const struct interned *functions = &texts->profile->lists.items.at[list];
	if (!functions->size)
		return;
	if (!text->bytes) {
		texts->scratch.len = 0;
		for (size_t level = functions->size / sizeof(uint32_t); level--;) {
			buf_decimal(&texts->scratch, ((const uint32_t *)functions->bytes)[level], 0,
				    ' ');
			buf_char(&texts->scratch, ',');
		}
		*text = (struct interned){ arena_copy(&texts->arena, texts->scratch.at,
						      texts->scratch.len),
					   texts->scratch.len };
	}
	buf_add(out, text->bytes, text->size);
}

static void write_thread(struct stack_texts *texts, const struct profile_thread *thread,
			 const char *unit, struct json *json, struct sink *out)
{
	const struct profile *profile = texts->profile;
	AUTO(heap) char *name = must_asprintf("%s %d", thread->comm, thread->tid);
	AUTO(vec) u64_vec weights = { 0 };
	uint32_t previous = NO_ID;
	json_open_row(json);
	json_string(json, "type", "sampled");
	json_string(json, "name", name);
	json_string(json, "unit", unit);
	json_unsigned(json, "startValue", 0);
	json_unsigned(json, "endValue", thread->weight);
	json_open(json, "samples", '[');
	vec_each(index, &thread->moments) {
		const struct moment *moment = &profile->timeline.at[*index];
		if (!weights.len || moment->entry != previous) {
			json_key(json, NULL);
			buf_char(&out->buf, '[');
			add_list(texts, profile->entries.at[moment->entry].callers, &out->buf);
			add_list(texts, profile->entries.at[moment->entry].leaf, &out->buf);
			*vec_last(&out->buf) = ']';
			vec_push(&weights, 0);
			sink_step(out);
		}
		*vec_last(&weights) += weigh(profile, 1, moment->period);
		previous = moment->entry;
	}
	json_close(json, ']');
	json_numbers(json, "weights", &weights);
	json_close(json, '}');
}

void write_speedscope(const struct view *view, struct sink *out)
{
	const struct profile *profile = view->selection.profile;
	struct stack_texts texts = { .profile = profile };
	struct json json = { .out = &out->buf };
	AUTO(threads) struct threads threads = { 0 };
	AUTO(heap) char *event_name = NULL;
	const bool is_time =
		view_event(view, &event_name).counts_time && profile->weight == WEIGHT_PERIOD;
	size_t busiest = 0;
	threads_build(&threads, &view->selection);
	vec_cover(&texts.by_list, profile->lists.items.len);
	json_open(&json, NULL, '{');
	json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_string(&json, "name", event_name);
	json_string(&json, "exporter", "tprof " TPROF_VERSION);
	json_open(&json, "shared", '{');
	json_open(&json, "frames", '[');
	for (uint32_t id = 0; id < profile->functions.len; id++) {
		json_open_row(&json);
		json_string(&json, "name", function_name(profile, id));
		json_string(&json, "file", function_dso(profile, id));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
	json_open(&json, "profiles", '[');
	for (size_t i = 0; i < threads.all.len; i++) {
		write_thread(&texts, &threads.all.at[i], is_time ? "nanoseconds" : "none", &json,
			     out);
		busiest = threads.all.at[i].weight > threads.all.at[busiest].weight ? i : busiest;
	}
	json_close(&json, ']');
	json_unsigned(&json, "activeProfileIndex", busiest);
	json_close(&json, '}');
	buf_char(&out->buf, '\n');
	vec_free(&texts.by_list);
	vec_free(&texts.scratch);
	arena_cleanup(&texts.arena);
}
