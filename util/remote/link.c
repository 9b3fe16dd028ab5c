#include "remote/link.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "elf/elf_file.h"
#include "remote/address.h"
#include "remote/frames.h"

#define LACKS_AGENT "tprof-lacks "

struct route {
	str_vec words; /* a command for the target's shell goes after them */
	const char *url, *app;
	bool is_android;
	char *agent_name;
};

static void route_cleanup(struct route *route)
{
	str_vec_cleanup(&route->words);
	free(route->agent_name);
}

static void add_words(str_vec *words, const char *const *more)
{
	for (; *more; more++)
		vec_push(words, must_strdup(*more));
}

static struct error *route_by_ssh(struct route *route, const char *text)
{
	const char *custom = getenv("TPROF_SSH_COMMAND");
	AUTO(heap)
	char *script = must_asprintf("exec %s \"$@\"", custom && *custom ? custom : "ssh");
	AUTO(ssh_address) struct ssh_address address;
	if (!ssh_address_parse(text, &address))
		return error_hint(error_usage("%s names no host", route->url),
				  "write it as ssh://[USER@]HOST[:PORT]");
	add_words(&route->words,
		  (const char *const[]){ "sh", "-c", script, "ssh", "-T",
					 address.port ? "-p" : NULL, address.port, NULL });
	vec_push(&route->words, TAKE(address.destination));
	return NULL;
}

static struct error *start(const char *const *argv, int input, struct link *link)
{
	AUTO(fd) int their_input = -1;
	AUTO(fd) int their_output = -1;
	TRY(make_pipe(&their_input, &link->to));
	TRY(make_pipe(&link->from, &their_output));
	/* Ctrl-C is passed on to the command, which needs the link to finish its recording. */
	return spawn(&(struct spawning){ argv,
					 { input < 0 ? their_input : input, their_output, -1 },
					 .ignores_interrupt = true },
		     &link->pid);
}

static struct error *check_one_device(void)
{
	AUTO(link) struct link adb = NO_LINK;
	AUTO(vec) byte_buf listing = { 0 };
	AUTO(vec) byte_buf serials = { 0 };
	size_t count = 0;
	TRY(start((const char *const[]){ "adb", "devices", NULL }, -1, &adb));
	const int code = read_all(adb.from, MIB, &listing);
	for (char *rest = code ? NULL : buf_cstr(&listing), *line; (line = strsep(&rest, "\n"));)
		if (strchr(line, '\t'))
			buf_printf(&serials, "%sadb://%.*s", count++ ? ", " : "",
				   (int)strcspn(line, "\t"), line);
	return count == 1 ? NULL
	       : count	  ? error_hint(error_new("adb sees %zu devices", count), "choose one of %s",
				       buf_cstr(&serials))
			  : error_hint(
				    error_new("adb sees no device"),
				    "install adb, connect the device, and turn on its USB debugging");
}

static struct error *choose_route(struct route *route)
{
	const char *address = after_prefix(route->url, "ssh://"),
		   *serial = after_prefix(route->url, "adb://");
	if (address)
		return route_by_ssh(route, address);
	if (!serial)
		return error_hint(error_usage("'%s' is not a target", route->url),
				  "write ssh://[USER@]HOST[:PORT] or adb://[SERIAL]");
	route->is_android = true;
	add_words(&route->words,
		  (const char *const[]){ "adb", *serial ? "-s" : NULL, serial, NULL });
	add_words(&route->words, (const char *const[]){ "shell", "-T", NULL });
	return *serial || getenv("ANDROID_SERIAL") ? NULL : check_one_device();
}

/* Runs `script` in the target's sh, with $d as tprof's private folder there and $a as the agent. */
static struct error *run_script(const struct route *route, const char *script, int input,
				struct link *link)
{
	AUTO(vec) VEC(const char *) argv = { 0 };
	AUTO(vec) byte_buf chooser = { 0 };
	AUTO(vec) byte_buf command = { 0 };
	AUTO(heap) char *body = must_asprintf("a=$d/%s-$(uname -m); %s", route->agent_name, script);
	if (route->is_android && route->app) {
		/* run-as starts in the app's own folder. */
		AUTO(heap) char *as_app = must_asprintf("d=$PWD/tprof; %s", body);
		buf_str(&chooser, "p=");
		buf_shell_word(&chooser, route->app);
		buf_str(&chooser, "; [ $(id -u) != 0 ] && run-as \"$p\" true </dev/null >/dev/null "
				  "2>&1 && exec run-as \"$p\" sh -c ");
		buf_shell_word(&chooser, as_app);
		buf_str(&chooser, "; ");
	}
	buf_printf(&chooser, "d=%s/tprof; %s",
		   route->is_android ? "${TMPDIR:-/data/local/tmp}"
				     : "${XDG_CACHE_HOME:-$HOME/.cache}",
		   body);
	buf_str(&command, "exec sh -c ");
	buf_shell_word(&command, buf_cstr(&chooser));
	vec_each(word, &route->words)
		vec_push(&argv, *word);
	vec_push(&argv, buf_cstr(&command));
	vec_push(&argv, NULL);
	return start(argv.at, input, link);
}

/* Sets `machine` instead if there is no agent yet. */
static struct error *greet(const struct route *route, struct link *link, char **machine)
{
	AUTO(vec) byte_buf line = { 0 };
	TRY(run_script(route,
		       "[ -x \"$a\" ] && exec \"$a\" agent; echo; echo " LACKS_AGENT "$(uname -m)",
		       -1, link));
	for (char c; TEMP_FAILURE_RETRY(read(link->from, &c, 1)) == 1 && line.len < MIB;) {
		if (c != '\n') {
			buf_char(&line, c);
			continue;
		}
		const char *pid = after_prefix(buf_cstr(&line), AGENT_GREETING),
			   *lacking = after_prefix(line.at, LACKS_AGENT);
		link->agent_pid = pid ? (int)strtol(pid, NULL, 10) : 0;
		*machine = lacking ? must_strdup(lacking) : NULL;
		if (pid || lacking)
			return NULL;
		line.len = 0;
	}
	return error_hint(error_new("cannot reach a shell on %s", route->url),
			  "check that `%s` gets in; what it said is above",
			  route->is_android ? "adb shell" : "ssh");
}

static struct error *install(const struct route *route, const char *folder, const char *machine)
{
	AUTO(heap) char *path = must_asprintf("%s/agent-%s", folder, path_base(machine));
	AUTO(fd) int fd = open_regular(path);
	AUTO(link) struct link link = NO_LINK;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return error_hint(
			error_new("%s is %s, and there is no agent %s", route->url, machine, path),
			"`make deps all` builds agents for this machine and, with a cross "
			"compiler, for arm64");
	AUTO(heap)
	char *script = must_asprintf(
		"umask 077; t=$d/.new$$; mkdir -p \"$d\" && cat >\"$t\" && [ $(wc -c <\"$t\") = "
		"%" PRId64 " ] && chmod 700 \"$t\" && "
		"\"$t\" version >/dev/null && mv \"$t\" \"$a\" || { rm -f \"$t\"; exit 1; }; find "
		"\"$d\" -maxdepth 1 -name 'agent-*' -mtime +30 -exec rm {} +; true",
		(int64_t)status.st_size);
	TRY(run_script(route, script, fd, &link));
	const int failure = wait_for_status(link.pid);
	link.pid = 0;
	return failure ? error_hint(error_new("cannot install the agent on %s", route->url),
				    "%s there must have room, and allow programs to run",
				    route->is_android ? "/data/local/tmp" : "~/.cache")
		       : NULL;
}

/* The same for each architecture, since the target's is not known yet. */
static char *name_agents(const char *folder)
{
	AUTO(str_vec) str_vec names = { 0 };
	AUTO(vec) byte_buf ids = { 0 };
	list_folder_at(AT_FDCWD, folder, &names);
	vec_each(name, &names) {
		AUTO(heap) char *path = must_asprintf("%s/%s", folder, *name);
		AUTO(elf_file) struct elf_file *file = NULL;
		if (after_prefix(*name, "agent-") &&
		    !error_discard(elf_file_open_path(path, &file)))
			buf_str(&ids, build_id_text(&file->build_id).text);
	}
	return must_asprintf("agent-" TPROF_VERSION "-%016" PRIx64,
			     (uint64_t)XXH3_64bits(buf_cstr(&ids), ids.len));
}

struct error *link_open(struct link *link, const char *url, const char *app)
{
	AUTO(heap) char *folder = exec_folder();
	AUTO(heap) char *machine = NULL;
	AUTO(route)
	struct route route = { .url = url, .app = app, .agent_name = name_agents(folder) };
	TRY(choose_route(&route));
	TRY(greet(&route, link, &machine));
	if (!machine)
		return NULL;
	link_cleanup(link);
	TRY(install(&route, folder, machine));
	free(TAKE(machine));
	TRY(greet(&route, link, &machine));
	link->is_first_visit = true;
	return machine ? error_new("the agent vanished from %s", url) : NULL;
}

void link_cleanup(struct link *link)
{
	fd_cleanup(&link->to);
	fd_cleanup(&link->from);
	if (link->pid)
		wait_for_status(link->pid);
	*link = NO_LINK;
}
