#include "cmd/remote.h"

#include "base/text.h"
#include "cmd/analysis.h"
#include "cmd/output.h"
#include "config/keys.h"
#include "remote/agent.h"
#include "remote/client.h"

struct visit {
	struct link link;
	struct remote_job job;
	struct output_file recording;
	struct output files[3];
	FILE *copy;
};

static void visit_cleanup(struct visit *visit)
{
	link_cleanup(&visit->link);
	str_vec_cleanup(&visit->job.words);
	output_file_cleanup(&visit->recording);
	array_each(file, visit->files)
		output_cleanup(file);
	if (visit->copy)
		fclose(visit->copy);
}

#define NO_VISIT                                                                     \
	{                                                                            \
		NO_LINK,                                                             \
			{ .sinks = { STDOUT_FILENO, STDERR_FILENO, -1, -1, -1, -1 }, \
			  .recording_copy = -1 },                                    \
			NO_OUTPUT_FILE, { NO_OUTPUT, NO_OUTPUT, NO_OUTPUT }, NULL    \
	}

static void add_word(struct visit *visit, const char *word)
{
	vec_push(&visit->job.words, must_strdup(word));
}

static void redirect(struct visit *visit, const char *option, int stream, int fd)
{
	add_word(visit, option);
	vec_push(&visit->job.words, remote_stream_path(&visit->link, stream));
	visit->job.sinks[stream] = fd;
}

/* Paths and servers in the settings are this machine's. */
static struct error *add_settings(struct visit *visit, const struct config *config)
{
	for (const struct config_key *key = config_keys; key->name; key++) {
		const char *value;
		TRY(config_get(config, key->name, &value));
		if (!value || after_prefix(key->name, "buildid.") ||
		    after_prefix(key->name, "symbols.") || streq(key->name, "record.debuginfod"))
			continue;
		add_word(visit, "-c");
		vec_push(&visit->job.words, must_asprintf("%s=%s", key->name, value));
	}
	return NULL;
}

/* Later options win, so those that differ on the target go after the typed ones. */
static struct error *compose(struct visit *visit, const struct invocation *call,
			     const struct remote_request *request)
{
	char *const *typed = call->arguments;
	size_t count = 0;
	while (typed[count])
		count++;
	for (char **operand = call->operands; *operand && call->command->wraps_command; operand++)
		count--;
	TRY(add_settings(visit, call->config));
	add_word(visit, call->command->name);
	for (size_t i = 0; i < count; i++)
		if (i + 1 < count || !streq(typed[i], "--"))
			add_word(visit, typed[i]);
	add_word(visit, "--target=");
	if (request->recording.path) {
		redirect(visit, request->recording.option, FIRST_FILE_STREAM, visit->recording.fd);
		visit->job.recording = &visit->recording;
		visit->job.sinks[STREAM_OUTPUT] =
			streq(request->recording.path, "-") ? STDERR_FILENO : STDOUT_FILENO;
	}
	if (request->fetches_binaries)
		vec_push(&visit->job.words,
			 must_asprintf("--output-name=%s", request->recording.path));
	for (int i = 0; i < (int)ARRAY_SIZE(request->files); i++) {
		if (!request->files[i].path)
			continue;
		TRY(output_open(&visit->files[i], request->files[i].path, NULL));
		redirect(visit, request->files[i].option, FIRST_FILE_STREAM + 1 + i,
			 visit->files[i].sink.fd);
	}
	add_word(visit, "--");
	for (char **operand = call->operands; *operand && call->command->wraps_command; operand++)
		add_word(visit, *operand);
	visit->job.forwards_input = call->command->wraps_command && call->operands[0];
	return NULL;
}

static struct error *fetch(struct visit *visit, const struct invocation *call,
			   const struct remote_request *request)
{
	AUTO(heap)
	char *path = must_asprintf("/proc/self/fd/%d",
				   visit->copy ? fileno(visit->copy) : visit->recording.fd);
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(session) struct session *session = NULL;
	AUTO(str_vec) str_vec folders = { 0 };
	const char *listed;
	uint64_t bytes = 0;
	TRY(config_get(call->config, "symbols.path", &listed));
	str_vec_split(&folders, listed ? listed : "", ",");
	const struct analysis_settings settings = { .sources.folders = folders };
	TRY(analysis_prepare(&analysis, &settings, call, path));
	analysis.options.symbols.debuginfod_urls = NULL;
	TRY(session_open(path, &analysis.options, &session));
	TRY(remote_fetch_binaries(&visit->link, session, &bytes));
	if (bytes && !request->quiet)
		console_line("Fetched %s of binaries into the cache.", human_size(bytes).text);
	return NULL;
}

static struct error *examine(const struct remote_request *request)
{
	AUTO(visit) struct visit visit = NO_VISIT;
	TRY(link_open(&visit.link, request->url, request->app));
	add_word(&visit, "doctor");
	add_word(&visit, "--problems");
	visit.job.sinks[STREAM_OUTPUT] = STDERR_FILENO;
	return remote_run(&visit.link, &visit.job);
}

struct error *run_on_target(struct invocation *call, const struct remote_request *request)
{
	AUTO(visit) struct visit visit = NO_VISIT;
	if (request->recording.path)
		TRY(output_file_open(&visit.recording, request->recording.path));
	if (request->fetches_binaries && visit.recording.container == CONTAINER_PIPE) {
		visit.copy = must_have(tmpfile());
		visit.job.recording_copy = fileno(visit.copy);
	}
	TRY(link_open(&visit.link, request->url, request->app));
	if (!request->quiet)
		console_line("On %s. Pids and paths are the target's.", request->url);
	if (visit.link.is_first_visit && !request->quiet && call->command != &doctor_command)
		TRY(examine(request));
	TRY(compose(&visit, call, request));
	TRY(remote_run(&visit.link, &visit.job));
	if (request->fetches_binaries && visit.job.has_recorded && call->cache)
		TRY(fetch(&visit, call, request));
	call->status = visit.job.status;
	return NULL;
}

static struct error *serve(struct invocation *call, void *settings)
{
	(void)call, (void)settings;
	return agent_serve();
}

const struct command agent_command = {
	.name = "agent",
	.summary = "Serve another machine's --target",
	.usage = "",
	.options = (const struct option[]){ OPT_END },
	.is_internal = true,
	.run = serve,
};
