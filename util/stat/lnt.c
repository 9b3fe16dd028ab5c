#include "stat/lnt.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/file.h"
#include "base/http.h"
#include "stat/documents.h"

const char *const lnt_merge_names[] = { "reject", "replace", "append", NULL };
const char *const lnt_select_names[] = { "match", "update", "split", NULL };

static const char *const link_metrics[] = { "branch-misses",  "stalled-cycles-frontend",
					    "branches",	      "context-switches",
					    "cpu-migrations", "cycles",
					    "instructions",   ELAPSED_METRIC,
					    "page-faults",    "task-clock" };

/* The rest of the first line that starts with `key`, without the punctuation around it. */
static char *field_of(const char *path, const char *key)
{
	AUTO(vec) byte_buf text = { 0 };
	buf_char(&text, '\n');
	AUTO(vec) byte_buf contents = { 0 };
	if (read_file_at(AT_FDCWD, path, 16 * MIB, &contents) == 0)
		buf_add(&text, contents.at, contents.len);
	const char *at = strstr(buf_cstr(&text), key);
	at = at ? at + strlen(key) : "";
	at += strspn(at, "\t :\"");
	return must_strndup(at, strcspn(at, "\"\n"));
}

/* Nothing here may change with an update or a reboot, or the server takes it for another machine.
 */
static json_t *describe_machine(const struct jansson *api, const char *name)
{
	struct utsname host;
	uname(&host);
	AUTO(heap) char *model = field_of("/proc/cpuinfo", "\nmodel name");
	AUTO(heap) char *distribution = field_of("/etc/os-release", "\nID=");
	return api->json_pack("{ss ss++ ss++}", "name", name ? name : host.nodename, "hardware",
			      host.machine, *model ? " " : "", model, "os", host.sysname,
			      *distribution ? " " : "", distribution);
}

static struct short_text iso_time(uint64_t ns)
{
	struct short_text result;
	struct tm parts;
	strftime(result.text, sizeof(result.text), "%FT%T",
		 gmtime_r(&(time_t){ (time_t)(ns / NS_PER_SEC) }, &parts));
	return result;
}

static struct error *not_text(void)
{
	return error_hint(error_usage("a name for LNT is not valid UTF-8"),
			  "check the --lnt options");
}

/* Free `key`. */
static struct error *split_pair(const char *pair, char **key, const char **value)
{
	const char *equals = strrchr(pair, '=');
	*key = must_strndup(pair, equals ? (size_t)(equals - pair) : 0);
	*value = equals ? equals + 1 : "";
	return **key && **value ? NULL : error_usage("'%s' is not of the form KEY=VALUE", pair);
}

static struct error *start_report(const struct lnt_options *options, const struct results *results,
				  struct document *report)
{
	const struct jansson *api = &report->api;
	if (!options->run_fields.len)
		return error_hint(error_usage("LNT needs to know which revision a run belongs to"),
				  "for the link suite, add --lnt-run llvm_project_revision=NUMBER");
	report->root = api->json_pack("{ss so s{ss} s[]}", "format_version", "2", "machine",
				      describe_machine(api, options->machine), "run", "start_time",
				      iso_time(results->started_ns).text, "tests");
	vec_each(pair, &options->run_fields) {
		AUTO(heap) char *key = must_strndup(*pair, strcspn(*pair, "="));
		const char *value = *pair + strlen(key);
		if (!*key || !*value || !value[1])
			return error_usage("'%s' is not of the form KEY=VALUE", *pair);
		if (api->json_object_set_new(api->json_object_get(report->root, "run"), key,
					     api->json_pack("s", value + 1)))
			return not_text();
	}
	return NULL;
}

static int add_metric(const struct jansson *api, json_t *test, const char *name,
		      const struct metric *metric)
{
	if (!metric || !metric->samples.len)
		return 0;
	json_t *samples = api->json_pack("[]");
	vec_each(sample, &metric->samples)
		api->json_array_append_new(samples, api->json_pack("f", *sample));
	return api->json_object_set_new(test, name, samples);
}

static struct error *add_test(const struct lnt_options *options, const struct series *series,
			      const char *name, struct document *report)
{
	const struct jansson *api = &report->api;
	json_t *tests = api->json_object_get(report->root, "tests");
	for (size_t i = 0; i < api->json_array_size(tests); i++) {
		const char *taken = document_text(report, api->json_array_get(tests, i), "name");
		if (taken && streq(taken, name))
			return error_hint(
				error_usage("the report already has a test named %s", name),
				"give each its own name with --lnt-test");
	}
	json_t *test = api->json_pack("{ss}", "name", name);
	if (api->json_array_append_new(tests, test))
		return tests ? not_text()
			     : error_hint(error_new("the file to append to is not an LNT report"),
					  "name another with -o");
	for (size_t i = 0; !options->metrics.len && i < ARRAY_SIZE(link_metrics); i++)
		add_metric(api, test, link_metrics[i], series_find(series, link_metrics[i]));
	vec_each(pair, &options->metrics) {
		AUTO(heap) char *own = NULL;
		const char *theirs;
		TRY(split_pair(*pair, &own, &theirs));
		if (!series_find(series, own))
			return error_hint(error_usage("%s is not among the metrics", own),
					  "use a name from the table, or add it with -e");
		if (add_metric(api, test, theirs, series_find(series, own)))
			return not_text();
	}
	return NULL;
}

struct error *lnt_write(const struct lnt_options *options, const struct results *results,
			const char *earlier_report, byte_buf *out)
{
	AUTO(document) struct document report = { 0 };
	const struct jansson *api = &report.api;
	size_t named = 0;
	TRY(document_init(&report));
	TRY(earlier_report ? document_read(&report, earlier_report)
			   : start_report(options, results, &report));
	api->json_object_set_new(api->json_object_get(report.root, "run"), "end_time",
				 api->json_pack("s", iso_time(results->ended_ns).text));
	vec_each(series, &results->series)
		if (!series->is_baseline)
			TRY(add_test(options, series,
				     named < options->tests.len ? options->tests.at[named++]
								: series->label,
				     &report));
	if (named < options->tests.len)
		return error_usage("there are more --lnt-test names than commands");
	AUTO(heap)
	char *text = must_have(api->json_dumps(report.root, JSON_INDENT(1) | JSON_ENSURE_ASCII |
								    JSON_REAL_PRECISION(15)));
	buf_printf(out, "%s\n", text);
	return NULL;
}

struct error *lnt_check(const struct lnt_options *options, const struct results *results,
			const char *earlier_report)
{
	AUTO(vec) byte_buf unused = { 0 };
	return lnt_write(options, results, earlier_report, &unused);
}

static struct error *read_reply(struct http_reply *reply, char **result_url)
{
	AUTO(document) struct document answer = { 0 };
	const bool is_json =
		!error_discard(document_parse(&answer, reply->body.at, reply->body.len));
	const json_t *success = is_json ? answer.api.json_object_get(answer.root, "success") : NULL;
	const char *url = is_json ? document_text(&answer, answer.root, "result_url") : NULL;
	const char *reason = is_json ? document_text(&answer, answer.root, "error") : NULL;
	/* The API answers a new run with 301. So does a server that has moved, but without the
	 * JSON. */
	if (reply->status < 400 && json_is_true(success)) {
		*result_url = must_strdup(url		    ? url
					  : reply->location ? reply->location
							    : "(the server gave no address)");
		return NULL;
	}
	if (!reason && is_json)
		reason = document_text(&answer, answer.root, "message");
	if (reply->status == 401)
		return error_new(
			"the server refused the token, which is taken from LNT_AUTH_TOKEN");
	return error_new("the server answered with status %ld: %.500s", reply->status,
			 reason ? reason : "that is no LNT reply, so check the URL");
}

struct error *lnt_submit(const struct lnt_options *options, const char *report, char **result_url)
{
	const bool is_form = ends_with(options->url, "/submitRun");
	const char *token = is_form ? NULL : getenv("LNT_AUTH_TOKEN");
	AUTO(heap)
	char *authority = token && *token ? must_asprintf("AuthToken: %.*s",
							  (int)strcspn(token, "\r\n"), token)
					  : NULL;
	AUTO(heap)
	char *choices = must_asprintf("merge=%s&select_machine=%s", lnt_merge_names[options->merge],
				      lnt_select_names[options->select_machine]);
	AUTO(heap)
	char *api_url = must_asprintf("%s%c%s", options->url, strchr(options->url, '?') ? '&' : '?',
				      choices);
	AUTO(vec) byte_buf form = { 0 };
	AUTO(http_reply) struct http_reply reply = { 0 };
	buf_printf(&form, "%s&input_data=", choices);
	buf_url_part(&form, report);
	TRY(http_send(
		&(struct http_request){
			.url = is_form ? options->url : api_url,
			.body = is_form ? buf_cstr(&form) : report,
			.headers =
				(const char *const[]){ "Accept: application/json",
						       is_form ? NULL
							       : "Content-Type: application/json",
						       authority, NULL },
			.patience_ns = 120 * NS_PER_SEC,
			.fd = -1 },
		&reply));
	return read_reply(&reply, result_url);
}
