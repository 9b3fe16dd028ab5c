#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>

#include "base/parse.h"
#include "base/process.h"
#include "buildid/cache.h"
#include "cli/pager.h"
#include "cmd/extensions.h"
#include "cmd/global.h"
#include "cmd/output.h"
#include "events/workload.h"

#define OPTIONS_STRUCT struct global_settings
const struct option global_options[] = {
	OPT_GROUP("Options"),
	OPT_REPEATED('c', NULL, overrides, "KEY=VALUE", "override a setting of the config files"),
	OPT_STRING(0, "buildid-dir", cache, "DIR", "keep the build-id cache here, not in ~/.debug"),
	OPT_FLAG(0, "no-pager", no_pager, "do not page the output"),
	OPT_FLAG('v', "version", wants_version, "show the version"),
	OPT_END,
};

/* A closed pipe or a size limit is then an error to report. Unlike ignoring them, this ends at
 * exec. */
static void do_nothing(int number)
{
	(void)number;
}

static void handle(int number, void (*handler)(int number))
{
	struct sigaction before;
	if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
		sigaction(number,
			  &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART },
			  NULL);
}

/* libdw meets some failed allocations with an assertion. */
static void explain_abort(int number)
{
	if (errno == ENOMEM)
		out_of_memory();
	signal(number, SIG_DFL);
	raise(number);
}

/* Otherwise a recording could be opened as descriptor 2, and get the messages. */
static void occupy_standard_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && errno == EBADF &&
		    open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
			return;
}

static struct error *print_version(void)
{
	AUTO(vec) byte_buf text = { 0 };
	AUTO(heap) char *folder = exec_folder();
	AUTO(str_vec) str_vec files = { 0 };
	buf_str(&text,
		"tprof " TPROF_VERSION "\nunwinds: x86-64 i386 arm64\nsymbols: ELF DWARF Breakpad "
		"JIT debuginfod\ncompression: zstd zlib xz\nagents:");
	list_folder_at(AT_FDCWD, folder, &files);
	vec_each(file, &files)
		if (after_prefix(*file, "agent-"))
			buf_printf(&text, " %s", after_prefix(*file, "agent-"));
	buf_char(&text, '\n');
	return output_text(&text);
}

static struct error *run_command(const struct global_settings *globals, struct invocation *call,
				 char **words, bool wants_help)
{
	AUTO(config) struct config *config = config_create();
	AUTO(notes) note_vec notes = { 0 };
	struct progress_line progress;
	const char *cache = NULL, *threads = NULL;
	int64_t thread_count = 0;
	TRY(config_load(config, &notes));
	console_notes(&notes);
	vec_each(assignment, &globals->overrides)
		TRY(config_override(config, *assignment));
	TRY(config_get(config, "buildid.dir", &cache));
	/* These two are how a bad value is found and mended. */
	if (words[0] && !streq(words[0], "config") && !streq(words[0], "doctor"))
		TRY(config_get(config, "core.threads", &threads));
	if (threads)
		TRY(parse_integer(threads, 0, INT64_MAX, &thread_count));
	AUTO(heap) char *root = cache_root(globals->cache ? globals->cache : cache);
	call->config = config;
	call->cache = root;
	call->threads = (size_t)thread_count;
	call->progress = progress_line_init(&progress);
	call->may_page = !globals->no_pager;
	struct error *error = !words[0]	   ? general_help(config)
			      : wants_help ? command_run(&help_command, call, words)
					   : run_named(call, words);
	*call = (struct invocation){ .status = call->status,
				     .command = call->command,
				     .pager = call->pager };
	return error;
}

static struct error *dispatch(char **words, struct global_settings *globals,
			      struct invocation *call)
{
	AUTO(vec) option_vec options = { 0 };
	struct arguments arguments = { .words = words, .stop_at_operand = true };
	options_flatten(global_options, &options);
	struct error *error = options_parse(&options, &arguments, globals);
	if (error)
		return error->hint
			       ? error
			       : error_hint(
					 error,
					 "`tprof help` lists the options that go before a command");
	if (globals->wants_version || (words[0] && streq(words[0], "version")))
		return print_version();
	call->status = words[0] || arguments.wants_help ? 0 : STATUS_USAGE;
	return run_command(globals, call, words, arguments.wants_help);
}

int main(int argc, char **argv)
{
	AUTO(vec) VEC(char *) words = { 0 };
	struct global_settings globals = { 0 };
	struct invocation call = { .command_line = argv };
	if (argc < 1)
		return STATUS_USAGE;
	occupy_standard_streams();
	handle(SIGPIPE, do_nothing);
	handle(SIGXFSZ, do_nothing);
	handle(SIGABRT, explain_abort);
	setlocale(LC_CTYPE, "");
	vec_append(&words, argv + 1, (size_t)argc);

	AUTO(error) struct error *error = dispatch(words.at, &globals, &call);
	str_vec_cleanup(&globals.overrides);
	if (error)
		console_error(error);
	pager_finish(call.pager);
	if (!error || call.status)
		return call.status;
	return call.command && call.command->wraps_command ? STATUS_TPROF_FAILED
	       : error->usage				   ? STATUS_USAGE
							   : STATUS_FAILURE;
}
