#include <errno.h>
#include <fcntl.h>
#include <sys/sysinfo.h>

#include "base/text.h"
#include "cmd/analysis.h"
#include "cmd/output.h"
#include "cmd/remote.h"
#include "config/keys.h"
#include "events/opener.h"
#include "events/pmu.h"
#include "events/tracefs.h"
#include "output/json.h"

struct doctor_settings {
	struct analysis_settings analysis;
	const char *remote;
	int_vec pids;
	int format;
	bool only_problems;
};

#define OPTIONS_STRUCT struct doctor_settings
static const struct option options[] = {
	OPT_GROUP("Options"),
	OPT_RANGES('p', "pid", pids, "PIDS", "also check these processes and their programs"),
	OPT_STRING(0, "target", remote, "URL", "check another machine"),
	OPT_CHOICE(0, "format", format, "FORMAT", "table (default) or json",
		   .choices = (const char *const[]){ "table", "json", NULL }),
	OPT_FLAG(0, "problems", only_problems, "leave out what is fine"),
	OPT_INCLUDE(symbol_source_options, analysis),
	OPT_END,
};

static const struct doctor_settings defaults = { 0 };

enum grade { FINE, LIMITED, BROKEN };
static const char *const grade_names[] = { "ok", "limited", "broken" };

struct finding {
	const char *check;
	enum grade grade;
	struct error *detail;
};
typedef VEC(struct finding) finding_vec;

static void findings_cleanup(finding_vec *findings)
{
	vec_each(finding, findings)
		error_free(finding->detail);
	vec_free(findings);
}

/* Takes over `problem`. Without one, all is `fine`. */
static void find(finding_vec *findings, const char *check, enum grade grade, struct error *problem,
		 const char *fine)
{
	vec_push(findings,
		 { check, problem ? grade : FINE, problem ? problem : error_new("%s", fine) });
}

/* Opens it as `record` would, so that a refusal is explained in the same words. */
static struct error *try_event(const struct access *access, const char *name, int tid)
{
	AUTO(event_specs) event_spec_vec specs = { 0 };
	struct counter *counter;
	TRY(event_specs_parse(name, PMU_FOLDER, &specs));
	struct event_spec *spec = specs.at;
	spec->attr.disabled = true;
	spec->attr.sample_period = 1000000;
	spec->attr.sample_type = spec->tracepoint ? PERF_SAMPLE_RAW : PERF_SAMPLE_IP;
	const int code = counter_open(&spec->attr, tid, tid < 0 ? MAX(sched_getcpu(), 0) : -1, NULL,
				      &counter);
	if (code)
		return access_explain(
			access, &(struct attempt){ spec->name, &spec->attr, tid, tid == 0 }, code);
	AUTO(counters) struct counters opened = { .has_tracepoints = spec->tracepoint };
	vec_push(&opened.all, { .counter = counter });
	return NULL;
}

static struct error *check_kernel_names(void)
{
	char start[17] = "";
	AUTO(fd) int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	/* Per-CPU symbols come first, and some of those really are at 0. */
	for (int tries = 0; tries < 4096 && read(fd, start, 16) == 16; tries++)
		if (strstr(start, "ffff"))
			return NULL;
	return error_hint(
		error_new("kernel addresses are hidden; kernel.kptr_restrict is %d",
			  (int)read_number(-1, "/proc/sys/kernel/kptr_restrict")),
		"use sudo, or `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`");
}

static struct error *check_cache(const char *cache)
{
	if (!cache)
		return error_hint(
			error_new("there is no cache, so a rebuild loses a recording's names"),
			"set buildid.dir or HOME");
	AUTO(heap) char *existing = must_strdup(cache);
	for (int depth = 0; depth < 64 && access(existing, F_OK) != 0; depth++) {
		AUTO(heap) char *missing = existing;
		existing = path_folder(missing);
	}
	return access(existing, W_OK) == 0
		       ? NULL
		       : error_hint(error_system(errno, "cannot write to %s", cache),
				    "set buildid.dir to a writable folder");
}

static void check_machine(const struct invocation *call, const struct access *access,
			  finding_vec *findings)
{
	AUTO(heap)
	char *rights = must_asprintf("perf_event_paranoid is %d, %s CAP_PERFMON", access->paranoid,
				     access->has_perfmon ? "with" : "without");
	const uint64_t for_each_cpu = access->lockable_bytes / (uint64_t)get_nprocs();
	find(findings, "sampling", BROKEN, try_event(access, "cpu-clock:u", 0), rights);
	if (vec_last(findings)->grade == FINE) {
		find(findings, "kernel-code", LIMITED, try_event(access, "cpu-clock:k", 0),
		     "it is sampled, and --off-cpu works");
		find(findings, "whole-cpus", LIMITED, try_event(access, "cpu-clock:u", -1),
		     "-a works");
		find(findings, "hardware-counters", LIMITED, try_event(access, "cycles:u", 0),
		     "cycles can be sampled");
		find(findings, "tracepoints", LIMITED, try_event(access, "sched:sched_switch", 0),
		     "tracefs can be read");
	}
	find(findings, "kernel-names", LIMITED, check_kernel_names(),
	     "/proc/kallsyms shows addresses");
	find(findings, "locked-memory", LIMITED,
	     for_each_cpu > MIB
		     ? NULL
		     : error_hint(
			       error_new("buffers are limited to %s a CPU, so deep stacks are cut",
					 human_size(for_each_cpu).text),
			       "raise `ulimit -l` or kernel.perf_event_mlock_kb"),
	     "enough for deep stacks");
	find(findings, "sample-rate", LIMITED,
	     access->max_sample_rate >= 999
		     ? NULL
		     : error_hint(error_new("the kernel allows only %s samples a second",
					    human_count(access->max_sample_rate).text),
				  "`sudo sysctl kernel.perf_event_max_sample_rate=100000`"),
	     "the default rate is allowed");
	find(findings, "cache", LIMITED, check_cache(call->cache), call->cache);
	const size_t before = findings->len;
	for (const struct config_key *key = config_keys; key->name; key++) {
		struct error *problem =
			config_get(call->config, key->name, &(const char *){ NULL });
		if (problem || (!key[1].name && findings->len == before))
			find(findings, "config", BROKEN, problem, "every value is valid");
	}
}

static struct error *lack(bool has, const char *path, const char *what, const char *remedy)
{
	return has ? NULL : error_hint(error_new("%s has no %s", path, what), "%s", remedy);
}

/* The start-up code and the PLT always bring a few entries. */
static bool has_unwind_tables(const struct elf_file *file)
{
	enum { OF_START_UP_CODE = 140 };
	GElf_Shdr header;
	return (elf_section(file, ".eh_frame", &header) && header.sh_size > OF_START_UP_CODE) ||
	       elf_section(file, ".debug_frame", NULL);
}

static struct error *check_binary(const struct analysis *analysis, const char *path,
				  finding_vec *findings)
{
	AUTO(elf_file) struct elf_file *file = NULL;
	AUTO(heap) char *real = realpath(path, NULL);
	TRY(elf_file_open_path(path, &file));
	path = real ? real : path;
	const struct binary binary = { .kind = BINARY_FILE,
				       .path = path,
				       .name = path_base(path),
				       .identity = { .build_id = file->build_id,
						     .stamp = elf_stamp(file) } };
	const struct recording nothing = { 0 };
	struct finder *finder = finder_create(&nothing, &analysis->options.symbols);
	const struct elf_file *debug = finder_debug(finder, &binary), *best = debug ? debug : file;
	const bool has_breakpad = finder_breakpad(finder, &binary);
	find(findings, "build-id", LIMITED,
	     lack(file->build_id.size, path, "build-id", "link it with -Wl,--build-id"),
	     build_id_text(&file->build_id).text);
	find(findings, "symbols", LIMITED,
	     lack(has_breakpad || best->has_symtab, path, "symbol table",
		  "link it without -s, install its debug package, or add its build folder to "
		  "symbols.path"),
	     best->path);
	find(findings, "debug-info", LIMITED,
	     lack(has_breakpad || elf_has_dwarf(best), path, "source lines or inlined calls",
		  "compile it with -g"),
	     best->path);
	find(findings, "unwind-tables", LIMITED,
	     lack(has_unwind_tables(file) || (debug && elf_section(debug, ".debug_frame", NULL)),
		  path, "unwind tables", "compile it with -fasynchronous-unwind-tables"),
	     path);
	finder_destroy(finder);
	return NULL;
}

static void write_finding(const struct finding *finding, struct json *json, byte_buf *out)
{
	if (json) {
		json_open_row(json);
		json_string(json, "check", finding->check);
		json_string(json, "status", grade_names[finding->grade]);
		json_string(json, "message", finding->detail->message);
		json_string(json, "hint", finding->detail->hint);
		json_close(json, '}');
		return;
	}
	buf_printf(out, "%-8s %-18s ", grade_names[finding->grade], finding->check);
	buf_text(out, finding->detail->message);
	if (finding->detail->hint) {
		buf_printf(out, "\n%28shint: ", "");
		buf_text(out, finding->detail->hint);
	}
	buf_char(out, '\n');
}

static struct error *run(struct invocation *call, void *parsed)
{
	const struct doctor_settings *settings = parsed;
	AUTO(findings) finding_vec findings = { 0 };
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(vec) byte_buf text = { 0 };
	struct access access;
	if (settings->remote && *settings->remote)
		return run_on_target(call, &(struct remote_request){ .url = settings->remote });
	access_read(&access);
	check_machine(call, &access, &findings);
	TRY(analysis_prepare(&analysis, &settings->analysis, call, ""));
	analysis.options.symbols.debuginfod_urls = NULL;
	analysis.options.symbols.needs_lines = true;
	for (char **path = call->operands; *path; path++)
		TRY(check_binary(&analysis, *path, &findings));
	vec_each(pid, &settings->pids) {
		AUTO(heap) char *program = must_asprintf("/proc/%d/exe", *pid);
		find(&findings, "attaching", BROKEN, try_event(&access, "cpu-clock:u", *pid),
		     "the process can be sampled");
		if (vec_last(&findings)->grade == FINE)
			TRY(check_binary(&analysis, program, &findings));
	}
	struct json json = settings->format ? json_document(&text) : (struct json){ 0 };
	if (settings->format)
		json_open(&json, "checks", '[');
	vec_each(finding, &findings) {
		call->status |= finding->grade == BROKEN;
		if (finding->grade != FINE || !settings->only_problems)
			write_finding(finding, settings->format ? &json : NULL, &text);
	}
	if (settings->format) {
		json_close(&json, ']');
		json_end_document(&json, &(note_vec){ 0 });
	}
	return output_text(&text);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what will work here, and how to fix the rest",
	.usage = "[OPTIONS] [BINARY... | -p PIDS]",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
