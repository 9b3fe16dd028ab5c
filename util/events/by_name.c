#include "events/by_name.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"

static bool is_interpreter(const char *program)
{
	static const char *const names[] = { "python", "node", "perl", "ruby",
					     "php",    "bash", "sh",   "dash" };
	array_each(name, names) {
		const char *version = after_prefix(program, *name);
		if (version && !version[strspn(version, "0123456789.")])
			return true;
	}
	return false;
}

static void list_names(int pid, str_vec *names)
{
	AUTO(heap) char *path = must_asprintf("/proc/%d/cmdline", pid);
	AUTO(vec) byte_buf words = { 0 };
	if (pid == getpid() || read_file_at(AT_FDCWD, path, 16 * MIB, &words) != 0 || !words.len)
		return;
	const char *program = path_base(buf_cstr(&words)), *script = program + strlen(program) + 1;
	char *comm = read_text("/proc/%d/comm", pid);
	if (comm)
		vec_push(names, comm);
	vec_push(names, must_strdup(program));
	if (is_interpreter(program) && script < words.at + words.len && *script != '-')
		vec_push(names, must_strdup(path_base(script)));
}

static struct error *find(const char *wanted, int_vec *pids)
{
	AUTO(vec) int_vec all = { 0 };
	AUTO(str_vec) str_vec near = { 0 };
	AUTO(vec) byte_buf list = { 0 };
	const size_t before = pids->len;
	list_numbered("/proc", &all);
	vec_each(pid, &all) {
		AUTO(str_vec) str_vec names = { 0 };
		list_names(*pid, &names);
		if (str_vec_has(&names, wanted))
			vec_push(pids, *pid);
		vec_each(name, &names) {
			struct suggestion typo = { .typed = wanted };
			suggestion_offer(&typo, *name);
			if ((typo.best || strcasestr(*name, wanted)) && near.len < 8 &&
			    !str_vec_has(&near, *name)) {
				buf_printf(&list, "%s%s", near.len ? ", " : "", *name);
				vec_push(&near, must_strdup(*name));
			}
		}
	}
	if (pids->len > before)
		return NULL;
	struct error *error = error_new("no process is named %s", wanted);
	return near.len ? error_hint(error, "these are near: %s", buf_cstr(&list))
			: error_hint(error, "check the name with ps");
}

struct error *target_find_names(struct target *target)
{
	vec_each(name, &target->names)
		TRY(find(*name, &target->pids));
	int_vec_sort_unique(&target->pids);
	return NULL;
}
