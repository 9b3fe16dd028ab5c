/* Which fields `script` prints. */
#include "base/parse.h"
#include "output/script.h"
#include "unwind/unwinder.h"

/* In the order of their bits. */
static const char *const field_names[] = { "comm",   "pid",    "tid",	"cpu",	   "time",
					   "period", "event",  "trace", "addr",	   "ip",
					   "sym",    "symoff", "dso",	"srcline", NULL };

static struct error *add_field(const char *word, struct field_choice *choice, bool *has_replaced)
{
	const bool adjusts = *word == '+' || *word == '-';
	int index = 0;
	struct error *error = parse_choice(word + adjusts, field_names, &index);
	if (error)
		return error_context(error, "option -F");
	if (!adjusts && !*has_replaced) {
		*choice = (struct field_choice){ .replaces_defaults = true };
		*has_replaced = true;
	}
	*(*word == '-' ? &choice->removed : &choice->added) |= 1U << index;
	return NULL;
}

struct error *script_fields_parse(const char *text, struct script_options *options)
{
	static const char *const prefixes[CLASS_COUNT] = { "hw:", "sw:", "trace:", "raw:" };
	AUTO(str_vec) str_vec words = { 0 };
	size_t first = 0, last = CLASS_COUNT - 1;
	for (size_t class = 0; class < CLASS_COUNT && first != last; class ++) {
		if (after_prefix(text, prefixes[class])) {
			text += strlen(prefixes[class]);
			first = last = class;
		}
	}
	str_vec_split(&words, text, ",");
	if (!words.len)
		return error_hint(error_usage("option -F names no field"),
				  "list some, as in -F comm,tid,time,ip,sym");
	for (size_t class = first; class <= last; class ++) {
		bool has_replaced = false;
		vec_each(word, &words)
			TRY(add_field(*word, &options->fields[class], &has_replaced));
	}
	return NULL;
}

static enum event_class class_of(const struct event *event)
{
	switch (event->attr.type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return CLASS_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	default:
		return CLASS_OTHER;
	}
}

unsigned script_fields_of(const struct script_options *options, const struct event *event)
{
	const unsigned place = SCRIPT_IP | SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO;
	const enum event_class class = class_of(event);
	const struct field_choice *choice = &options->fields[class];
	const bool shows_stack =
		!options->hides_callers &&
		(event_has(event, PERF_SAMPLE_CALLCHAIN) || event_needs_unwinding(event));
	unsigned fields = SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME | SCRIPT_EVENT;
	if (options->is_json)
		fields |= SCRIPT_PID | SCRIPT_PERIOD | SCRIPT_TRACE | SCRIPT_ADDR | place;
	else if (class == CLASS_TRACEPOINT)
		fields |= SCRIPT_TRACE | (shows_stack ? place : 0);
	else
		fields |= SCRIPT_PERIOD | place;
	fields = ((choice->replaces_defaults ? 0 : fields) | choice->added) & ~choice->removed;
	if (!event_has(event, PERF_SAMPLE_CPU))
		fields &= ~(unsigned)SCRIPT_CPU;
	if (!event_has(event, PERF_SAMPLE_TIME))
		fields &= ~(unsigned)SCRIPT_TIME;
	if (!event_has(event, PERF_SAMPLE_ADDR))
		fields &= ~(unsigned)SCRIPT_ADDR;
	return class == CLASS_TRACEPOINT ? fields : fields & ~(unsigned)SCRIPT_TRACE;
}
