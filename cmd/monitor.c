#include "record/monitor.h"

#include <errno.h>

#include "base/parse.h"
#include "base/process.h"
#include "base/text.h"
#include "cmd/output.h"
#include "cmd/remote.h"
#include "cmd/target.h"
#include "events/by_name.h"
#include "record/output_file.h"

struct monitor_settings {
	struct target target;
	str_vec events;
	const char *frequency, *stacks, *thread_names, *output, *output_name;
	uint64_t span_ns;
	int64_t most_bytes;
	bool quiet;
};

#define OPTIONS_STRUCT struct monitor_settings
static const struct option options[] = {
	OPT_GROUP("For start"),
	OPT_DURATION(0, "keep", span_ns, "TIME", "how far back a capture reaches (default: 30s)",
		     .key = "monitor.keep"),
	OPT_INTEGER(0, "max-memory", most_bytes, "SIZE",
		    "keep less rather than use more (default: 64M)", .least = 1 << 20,
		    .key = "monitor.max-memory"),
	OPT_REPEATED('e', "event", events, "EVENT", "as for record"),
	OPT_STRING('F', "freq", frequency, "HZ", "as for record"),
	OPT_STRING(0, "call-graph", stacks, "MODE", "as for record"),
	OPT_STRING(0, "thread-names", thread_names, "NAMES", "as for record"),
	OPT_INCLUDE(target_options, target),
	OPT_GROUP("For capture"),
	OPT_STRING('o', "output", output, "FILE", "default: perf.data; - is standard output"),
	OPT_STRING(0, "output-name", output_name, "NAME", "what messages call that file"),
	OPT_FLAG('q', "quiet", quiet, "print only errors"),
	OPT_END,
};

static const struct monitor_settings defaults = { .span_ns = 30 * NS_PER_SEC,
						  .most_bytes = 64 << 20,
						  .output = "perf.data" };

static void add_option(str_vec *words, const char *name, const char *value)
{
	if (value)
		vec_push(words, must_asprintf("--%s=%s", name, value));
}

static void add_numbers(str_vec *words, const char *name, const int_vec *numbers, byte_buf *subject)
{
	AUTO(vec) byte_buf list = { 0 };
	vec_each(number, numbers)
		buf_printf(&list, "%s%d", list.len ? "," : "", *number);
	if (!list.len)
		return;
	add_option(words, name, buf_cstr(&list));
	buf_printf(subject, "%s%s %s", subject->len ? ", " : "", name, list.at);
}

static struct error *start(const struct invocation *call, struct monitor_settings *settings,
			   const char *name)
{
	struct target *target = &settings->target;
	AUTO(str_vec) str_vec words = { 0 };
	AUTO(vec) VEC(const char *) argv = { 0 };
	AUTO(vec) byte_buf subject = { 0 };
	TRY(target_find_names(target));
	if (target_is_command(target))
		return error_hint(error_usage("there is nothing to monitor"),
				  "choose it with --name, -p or -a");
	TRY(export_settings(call));
	vec_push(&words, own_path());
	str_vec_split(&words, "record -q -o - --compression-level=0", " ");
	vec_each(event, &settings->events)
		add_option(&words, "event", *event);
	add_option(&words, "freq", settings->frequency);
	add_option(&words, "call-graph", settings->stacks);
	add_option(&words, "thread-names", settings->thread_names);
	add_numbers(&words, "pid", &target->pids, &subject);
	add_numbers(&words, "tid", &target->tids, &subject);
	add_numbers(&words, "cpu", &target->cpus, &subject);
	str_vec_split(&words, target->all_cpus ? "-a" : target->no_inherit ? "-i" : "", " ");
	vec_each(word, &words)
		vec_push(&argv, *word);
	vec_push(&argv, NULL);
	TRY(monitor_start(&(struct monitor_options){
		name, subject.len ? subject.at : "the whole machine", argv.at, settings->span_ns,
		(uint64_t)settings->most_bytes }));
	if (!settings->quiet)
		console_line("Monitoring. `tprof monitor capture %s` writes the last %s.", name,
			     human_time(settings->span_ns).text);
	return NULL;
}

static struct error *ask(const char *name, enum monitor_request request, byte_buf *answer)
{
	AUTO(fd) int fd = -1;
	TRY(monitor_ask(name, request, &fd));
	const int code = read_all(fd, SIZE_MAX / 2, answer);
	return code ? error_system(code, "the monitor %s broke off", name) : NULL;
}

static struct error *capture(const struct monitor_settings *settings, const char *name)
{
	AUTO(output_file) struct output_file file = NO_OUTPUT_FILE;
	AUTO(vec) byte_buf recording = { 0 };
	TRY(ask(name, MONITOR_CAPTURE, &recording));
	TRY(output_file_open(&file, settings->output));
	const int code = recording.len ? write_all(file.fd, recording.at, recording.len) : ENODATA;
	if (code)
		return error_system(code, "cannot write %s", settings->output);
	TRY(output_file_publish(&file));
	if (!settings->quiet)
		console_line("Captured %s to %s.", human_size(recording.len).text,
			     settings->output_name ? settings->output_name : settings->output);
	return NULL;
}

static struct error *list(void)
{
	AUTO(str_vec) str_vec names = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	TRY(monitor_names(&names));
	vec_each(name, &names) {
		AUTO(vec) byte_buf description = { 0 };
		if (error_discard(ask(*name, MONITOR_DESCRIBE, &description)))
			continue;
		buf_text(&text, *name);
		buf_printf(&text, " %s\n", buf_cstr(&description));
	}
	return output_text(&text);
}

static struct error *run(struct invocation *call, void *parsed)
{
	enum { START, CAPTURE, STOP, LIST };
	struct monitor_settings *settings = parsed;
	AUTO(vec) byte_buf nothing = { 0 };
	int action;
	if (!call->operands[0] || (call->operands[1] && call->operands[2]))
		return error_usage("name an action, and at most one monitor");
	TRY(parse_choice(call->operands[0],
			 (const char *const[]){ "start", "capture", "stop", "list", NULL },
			 &action));
	const char *name = call->operands[1] ? call->operands[1] : "default";
	if (target_is_remote(&settings->target))
		return run_on_target(call,
				     &(struct remote_request){
					     settings->target.remote,
					     target_app(&settings->target),
					     { "-o", action == CAPTURE ? settings->output : NULL },
					     .fetches_binaries = action == CAPTURE,
					     .quiet = settings->quiet });
	return action == START	   ? start(call, settings, name)
	       : action == CAPTURE ? capture(settings, name)
	       : action == STOP	   ? ask(name, MONITOR_STOP, &nothing)
				   : list();
}

const struct command monitor_command = {
	.name = "monitor",
	.summary = "Keep the last seconds of running processes, to capture after a hiccup",
	.usage = "start [OPTIONS] --name NAMES | -p PIDS | -a [MONITOR]\ncapture [-o FILE] "
		 "[MONITOR]\nstop [MONITOR]\nlist",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
