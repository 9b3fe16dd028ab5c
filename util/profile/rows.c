#include "profile/rows.h"

#include <strings.h>

const struct sort_key_info sort_keys[SORT_KEY_COUNT] = {
	[SORT_COMM] = { "comm", "command", "Command", false, 0 },
	[SORT_PID] = { "pid", "tgid", "Process", true, DETAIL_PID },
	[SORT_TID] = { "tid", "thread", "Thread", true, DETAIL_TID },
	[SORT_DSO] = { "dso", "binary", "Binary", false, 0 },
	[SORT_SYMBOL] = { "symbol", "sym", "Function", false, 0 },
	[SORT_CPU] = { "cpu", "cpu", "CPU", true, DETAIL_CPU },
	[SORT_SRCLINE] = { "srcline", "line", "Source", false, DETAIL_LINES },
	[SORT_TRACE] = { "trace", "trace", "Fields", false, DETAIL_TRACE },
};

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i] == key)
			return true;
	return false;
}

static struct error *add_key(struct sort_order *order, const char *name)
{
	AUTO(vec) byte_buf valid = { 0 };
	/* Rows are always ranked by weight, so perf's keys for that change nothing. */
	if (after_prefix(name, "overhead") || streq(name, "period") || streq(name, "sample"))
		return NULL;
	for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++) {
		if (strcasecmp(name, sort_keys[key].name) == 0 ||
		    strcasecmp(name, sort_keys[key].alias) == 0) {
			if (!sort_order_has(order, key))
				order->keys[order->count++] = key;
			return NULL;
		}
		buf_printf(&valid, "%s%s", key ? ", " : "", sort_keys[key].name);
	}
	return error_hint(error_usage("unsupported sort key '%s'", name), "the keys are %s",
			  buf_cstr(&valid));
}

struct error *sort_order_parse(const char *text, struct sort_order *order)
{
	static const struct sort_order usual = { { SORT_COMM, SORT_DSO, SORT_SYMBOL }, 3 };
	AUTO(str_vec) str_vec names = { 0 };
	*order = *text == '+' ? usual : (struct sort_order){ 0 };
	str_vec_split(&names, text + (*text == '+'), ", ");
	vec_each(name, &names)
		TRY(add_key(order, *name));
	if (!order->count)
		*order = usual;
	return NULL;
}

unsigned sort_order_details(const struct sort_order *order)
{
	unsigned details = 0;
	for (size_t i = 0; i < order->count; i++)
		details |= sort_keys[order->keys[i]].detail;
	return details;
}

struct summing {
	struct rows *rows;
	struct idmap row_by_function; /* a shortcut: context and function to row */
	struct pool row_keys;
};

static uint32_t add_row(struct summing *summing, const struct context *context,
			uint32_t function_id)
{
	struct rows *rows = summing->rows;
	const struct function *function = &rows->selection->profile->functions.at[function_id];
	const uint32_t all[SORT_KEY_COUNT] = {
		[SORT_COMM] = context->comm,	     [SORT_PID] = (uint32_t)context->pid,
		[SORT_TID] = (uint32_t)context->tid, [SORT_DSO] = function->dso,
		[SORT_SYMBOL] = function->name,	     [SORT_CPU] = (uint32_t)context->cpu,
		[SORT_SRCLINE] = function->line,     [SORT_TRACE] = context->trace
	};
	struct row row = { .last_entry = NO_ID };
	for (size_t i = 0; i < rows->options->order.count; i++)
		row.values[rows->options->order.keys[i]] = all[rows->options->order.keys[i]];
	const uint32_t id = pool_add(&summing->row_keys, row.values, sizeof(row.values));
	if (id == rows->all.len)
		vec_push(&rows->all, row);
	return id;
}

/* NULL for a function that the selection leaves out. */
static struct row *row_of(struct summing *summing, const struct entry *entry, uint32_t function)
{
	enum { LEFT_OUT = INT32_MAX };
	const struct selection *selection = summing->rows->selection;
	uint32_t *id = idmap_entry(&summing->row_by_function, entry->context, function);
	if (*id == NO_ID)
		*id = function != selection->profile->truncated &&
				      selection_has_function(selection, function)
			      ? add_row(summing, entry_context(selection->profile, entry), function)
			      : LEFT_OUT;
	return *id == LEFT_OUT ? NULL : &summing->rows->all.at[*id];
}

static void add_entry(struct summing *summing, uint32_t index)
{
	struct rows *rows = summing->rows;
	const struct entry *entry = &rows->selection->profile->entries.at[index];
	const struct stack stack = entry_stack(rows->selection->profile, entry);
	/* A sample is the real function's own, but its line is the innermost. */
	const uint32_t self =
		sort_order_has(&rows->options->order, SORT_SRCLINE) ? 0 : stack.own - 1;
	bool is_counted = false;
	for (uint32_t level = rows->options->has_children ? 0 : self;
	     level < (rows->options->has_children ? stack.depth : self + 1); level++) {
		struct row *row = row_of(summing, entry, stack_function(&stack, level));
		if (!row)
			continue;
		is_counted = true;
		if (level == self) {
			row->samples += entry->samples;
			row->period += entry->period;
		}
		if (row->last_entry != index) {
			row->last_entry = index;
			row->children_samples += entry->samples;
			row->children_period += entry->period;
			if (rows->options->keeps_occurrences)
				vec_push(&row->occurrences, { index, level, level });
		} else if (rows->options->keeps_occurrences) {
			vec_last(&row->occurrences)->outermost = level;
		}
	}
	rows->samples += is_counted ? entry->samples : 0;
	rows->period += is_counted ? entry->period : 0;
}

static int heaviest_first(const void *first, const void *second, void *context)
{
	const struct row *a = first, *b = second;
	const struct rows *rows = context;
	const struct profile *profile = rows->selection->profile;
	int order = ORDER(row_weight(rows, b), row_weight(rows, a));
	order = order ? order : ORDER(row_self(rows, a), row_self(rows, b));
	for (size_t i = 0; !order && i < rows->options->order.count; i++) {
		const enum sort_key key = rows->options->order.keys[i];
		if (sort_keys[key].is_number)
			order = ORDER((int32_t)a->values[key], (int32_t)b->values[key]);
		else if (a->values[key] != b->values[key])
			order = strcmp(profile_string(profile, a->values[key]),
				       profile_string(profile, b->values[key]));
	}
	return order;
}

void rows_build(struct rows *rows, const struct selection *selection,
		const struct rows_options *options)
{
	const struct profile *profile = selection->profile;
	struct summing summing = { .rows = rows };
	*rows = (struct rows){ .selection = selection, .options = options };
	rows->event = selection_event(selection, &rows->event_name);
	for (uint32_t i = 0; rows->event.all_samples && i < profile->entries.len; i++)
		if (selection_has_event(selection,
					entry_context(profile, &profile->entries.at[i])->event))
			add_entry(&summing, i);
	idmap_cleanup(&summing.row_by_function);
	pool_cleanup(&summing.row_keys);
	rows->whole = options->is_relative
			      ? weigh(profile, rows->samples, rows->period)
			      : weigh(profile, rows->event.all_samples, rows->event.all_period);
	if (rows->all.len)
		qsort_r(rows->all.at, rows->all.len, sizeof(struct row), heaviest_first, rows);
	for (; rows->all.len && percent_of(row_weight(rows, vec_last(&rows->all)), rows->whole) <
					options->percent_limit;
	     rows->all.len--)
		vec_free(&vec_last(&rows->all)->occurrences);
}

void rows_cleanup(struct rows *rows)
{
	vec_each(row, &rows->all)
		vec_free(&row->occurrences);
	vec_free(&rows->all);
	free(rows->event_name);
}
