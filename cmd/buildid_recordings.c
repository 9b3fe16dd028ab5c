/* The actions of `tprof buildid` that look for symbols as a report would. */
#include <errno.h>
#include <fcntl.h>

#include "cmd/buildid.h"
#include "cmd/output.h"
#include "profile/inventory.h"

static struct error *open_recording(struct action *action, const char *path,
				    struct analysis *analysis, struct session **session)
{
	TRY(analysis_prepare(analysis, &action->settings->analysis, action->call, path));
	return session_open(path, &analysis->options, session);
}

static struct error *open_and_read(struct action *action, const char *path,
				   struct analysis *analysis, struct session **session,
				   bool **was_hit)
{
	TRY(open_recording(action, path, analysis, session));
	return session_find_hits(*session, was_hit);
}

struct error *buildid_list_recording(struct action *action, const char *path)
{
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(session) struct session *session = NULL;
	AUTO(heap) bool *was_hit = NULL;
	AUTO(pool) struct pool seen = { 0 };
	TRY(open_recording(action, path, &analysis, &session));
	if (!action->settings->with_hits && reader_has_whole_header(session->reader))
		vec_each(listed, &session->recording->build_ids)
			action_list(action, &listed->id, listed->path, NULL);
	if (action->rows.len)
		return NULL;
	TRY(session_find_hits(session, &was_hit));
	vec_each(each, &session->machine.binaries) {
		const struct binary *binary = *each;
		const struct build_id *id = binary_build_id(binary, session->recording);
		const char *name = binary->kind == BINARY_KERNEL ? KERNEL_NAME : binary->path;
		if (was_hit[binary->id] ? !id && binary->kind != BINARY_FILE
					: !id || action->settings->with_hits)
			continue;
		AUTO(heap)
		char *key = must_asprintf("%s %s", id ? build_id_text(id).text : "", name);
		if (pool_add_str(&seen, key) == action->rows.len)
			action_list(action, id, name, NULL);
	}
	return NULL;
}

static void explain_search(struct action *action, struct finder *finder,
			   const struct binary *binary, const struct build_id *id)
{
	finder_code(finder, binary);
	const bool is_found = finder_debug(finder, binary) || finder_breakpad(finder, binary);
	const struct elf_file *code = finder_code(finder, binary);
	vec_each(lookup, finder_lookups(finder, binary)) {
		const struct error *problem = lookup->problem;
		action_list(action, id, lookup->place,
			    !problem ? lookup->is_used ? "used" : "matches, but has nothing more"
			    : problem->code == ENOENT || problem->code == ENOTDIR
				    ? "not there"
				    : problem->message);
	}
	finder_add_notes(finder, &action->notes);
	if (is_found || (code && code->has_symtab))
		return;
	note_add(&action->notes, "no-symbols",
		 code ? "only its exported names were found" : "nothing was found");
	note_hint(&action->notes, "install its debug package, add its build folder to "
				  "symbols.path, or set DEBUGINFOD_URLS");
}

static struct error *why_in_recording(struct action *action, const char *wanted,
				      const struct build_id *wanted_id)
{
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(session) struct session *session = NULL;
	AUTO(heap) bool *was_hit = NULL;
	AUTO(heap) char *real = realpath(wanted, NULL);
	TRY(open_and_read(action, action->settings->input, &analysis, &session, &was_hit));
	vec_each(each, &session->machine.binaries) {
		const struct binary *binary = *each;
		const struct build_id *id = binary_build_id(binary, session->recording);
		if (streq(binary->name, wanted) || streq(binary->path, real ? real : wanted) ||
		    (id && build_id_equal(id, wanted_id)))
			explain_search(action, resolver_finder(session->resolver), binary, id);
	}
	return action->rows.len ? NULL
				: error_hint(error_new("the recording has no binary %s", wanted),
					     "`tprof buildid list -i %s` shows those it has",
					     action->settings->input);
}

struct error *buildid_why(struct action *action)
{
	const char *wanted = action->operands[0];
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(heap) char *real = realpath(wanted, NULL);
	struct binary binary = { .kind = BINARY_FILE,
				 .path = real ? real : "",
				 .name = real ? path_base(real) : "" };
	const bool is_id = !real && build_id_parse(wanted, &binary.identity.build_id);
	if (action->settings->input)
		return why_in_recording(action, wanted, &binary.identity.build_id);
	if (!real && !is_id)
		return error_hint(error_new("%s is neither a file nor a build-id", wanted),
				  "for a binary of a recording, add -i FILE");
	if (real) {
		AUTO(elf_file) struct elf_file *file = NULL;
		TRY(elf_file_open_path(real, &file));
		binary.identity = (struct file_identity){ .build_id = file->build_id,
							  .stamp = elf_stamp(file) };
	}
	TRY(analysis_prepare(&analysis, &action->settings->analysis, action->call, ""));
	const struct recording nothing = { 0 };
	struct finder *finder = finder_create(&nothing, &analysis.options.symbols);
	explain_search(action, finder, &binary, &binary.identity.build_id);
	finder_destroy(finder);
	return NULL;
}

static struct error *copy_into_tree(struct action *action, const struct archive_item *item)
{
	AUTO(heap) char *store = must_asprintf("%s/usr/lib/debug", action->operands[0]);
	const bool is_code = streq(item->file, CACHE_ELF) && *item->key.path == '/' &&
			     !strstr(item->key.path, "/..");
	if (!is_code && (!streq(item->file, CACHE_DEBUG) || !item->key.id.size))
		return NULL;
	AUTO(heap)
	char *path = is_code ? must_asprintf("%s%s", action->operands[0], item->key.path)
			     : build_id_path(store, &item->key.id, ".debug");
	AUTO(heap) char *folder = path_folder(path);
	int code = make_folders(folder, 0777);
	/* A folder such as / has real binaries in it. */
	AUTO(fd) int fd = code ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	code = code	? code
	       : fd < 0 ? errno
			: write_all(fd, item->contents.at, cursor_left(&item->contents));
	action_list(action, &item->key.id, path, code ? "left as it was" : "written");
	return code && code != EEXIST ? error_system(code, "cannot write %s", path) : NULL;
}

struct error *buildid_symfs(struct action *action)
{
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(session) struct session *session = NULL;
	AUTO(heap) bool *was_hit = NULL;
	struct error *error = open_and_read(
		action, action->settings->input ? action->settings->input : "perf.data", &analysis,
		&session, &was_hit);
	for (size_t id = 0; !error && id < session->machine.binaries.len; id++) {
		AUTO(archive_items) archive_item_vec items = { 0 };
		if (was_hit[id])
			session_gather_files(session, session->machine.binaries.at[id], &items);
		vec_each(item, &items)
			error = error ? error : copy_into_tree(action, item);
	}
	return error;
}

struct error *buildid_archive(struct action *action)
{
	const char *input = action->settings->input ? action->settings->input
			    : action->operands[0]   ? action->operands[0]
						    : "perf.data";
	AUTO(heap) char *usual_output = must_asprintf("%s.tar.bz2", input);
	const char *output = action->settings->output ? action->settings->output : usual_output;
	AUTO(analysis) struct analysis analysis = { 0 };
	AUTO(session) struct session *session = NULL;
	AUTO(heap) bool *was_hit = NULL;
	AUTO(archive_items) archive_item_vec items = { 0 };
	TRY(refuse_to_overwrite(output, input));
	TRY(open_and_read(action, input, &analysis, &session, &was_hit));
	vec_each(each, &session->machine.binaries) {
		const struct binary *binary = *each;
		const size_t before = items.len;
		if (was_hit[binary->id])
			session_gather_files(session, binary, &items);
		if (items.len > before)
			action_list(action, &items.at[before].key.id, items.at[before].key.path,
				    "archived");
		else if (was_hit[binary->id] && binary->kind == BINARY_FILE)
			note_add(&action->notes, "not-archived",
				 "left out %s, which has no build-id or cannot be found",
				 binary->path);
	}
	TRY(archive_write(output, &items));
	note_add(&action->notes, "archive",
		 "wrote %s; on the other machine, run `tprof buildid unpack` on it", output);
	return NULL;
}
