#include "cmd/buildid.h"

#include <errno.h>
#include <fcntl.h>

#include "base/parse.h"
#include "base/text.h"
#include "buildid/archive.h"
#include "cmd/output.h"
#include "output/json.h"

#define OPTIONS_STRUCT struct buildid_settings
static const struct option options[] = {
	OPT_GROUP("Options"),
	OPT_STRING('i', "input", input, "FILE", "a recording, for list, why and archive"),
	OPT_STRING('o', "output", output, "FILE",
		   "for archive (default: the recording's name and .tar.bz2)"),
	OPT_CHOICE(0, "format", format, "FORMAT", "table (default) or json",
		   .choices = (const char *const[]){ "table", "json", NULL }),
	OPT_FLAG('H', "with-hits", with_hits, "list only the binaries that samples touch"),
	OPT_FLAG(0, "all", wants_all, "purge the whole cache"),
	OPT_INTEGER(0, "max-size", max_size, "SIZE", "for gc: what the cache may hold, as in 5G",
		    .key = "buildid.max-size"),
	OPT_DURATION(0, "max-age", max_age_ns, "TIME",
		     "for gc: how long an entry may go unused, as in 30d",
		     .key = "buildid.max-age"),
	OPT_FLAG('n', "dry-run", is_dry_run, "only show what remove, purge or gc would take out"),
	OPT_INCLUDE(symbol_source_options, analysis),
	OPT_END,
};

static const struct buildid_settings defaults = { 0 };

void action_list(struct action *action, const struct build_id *id, const char *path,
		 const char *status)
{
	vec_push(&action->rows, { .id = id ? *id : (struct build_id){ 0 },
				  .path = must_strdup(path),
				  .status = status ? must_strdup(status) : NULL });
}

static void list_entry(struct action *action, const struct cache_entry *entry, const char *status)
{
	action_list(action, &entry->id, entry->path, status);
	vec_last(&action->rows)->size = entry->size;
	vec_last(&action->rows)->used_ns = entry->used_ns;
}

static struct error *list(struct action *action)
{
	const char *path = action->settings->input ? action->settings->input : action->operands[0];
	AUTO(cache_entries) cache_entry_vec entries = { 0 };
	AUTO(elf_file) struct elf_file *file = NULL;
	if (path && error_discard(elf_file_open_path(path, &file)))
		return buildid_list_recording(action, path);
	if (file)
		action_list(action, &file->build_id, path, NULL);
	else if (action->call->cache)
		cache_list(action->call->cache, action->settings->format ? LIST_ALL : LIST_NAMES,
			   &entries);
	vec_each(entry, &entries)
		list_entry(action, entry, NULL);
	return NULL;
}

static struct error *add(struct action *action)
{
	for (char **path = action->operands; *path; path++) {
		AUTO(elf_file) struct elf_file *file = NULL;
		TRY(elf_file_open_path(*path, &file));
		AUTO(heap) char *real = realpath(*path, NULL);
		if (!file->build_id.size)
			return error_hint(error_new("%s has no build-id", *path),
					  "link it with -Wl,--build-id");
		TRY(cache_add_elf(
			action->call->cache,
			&(struct cache_key){ .path = real ? real : *path, .id = file->build_id },
			elf_has_code(file) ? CACHE_ELF : CACHE_DEBUG, file->fd));
		action_list(action, &file->build_id, real ? real : *path, "added");
	}
	return NULL;
}

static struct error *evict(struct action *action, const struct cache_entry *entry)
{
	if (!action->settings->is_dry_run)
		TRY(cache_remove(action->call->cache, entry));
	list_entry(action, entry, action->settings->is_dry_run ? "would be removed" : "removed");
	return NULL;
}

/* By the id of a file as it is now, or with `by_path` every build that was ever there. */
static struct error *take_out(struct action *action, const char *wanted, bool by_path)
{
	AUTO(cache_entries) cache_entry_vec entries = { 0 };
	AUTO(elf_file) struct elf_file *file = NULL;
	AUTO(heap) char *real = wanted ? realpath(wanted, NULL) : NULL;
	AUTO(heap) char *here = getcwd(NULL, 0);
	AUTO(heap)
	char *gone = wanted && !real && here && !strchr("/[", *wanted)
			     ? must_asprintf("%s/%s", here,
					     wanted + (after_prefix(wanted, "./") ? 2 : 0))
			     : NULL;
	const size_t before = action->rows.len;
	struct build_id id = { 0 };
	if (!by_path && (real || !build_id_parse(wanted, &id))) {
		TRY(elf_file_open_path(wanted, &file));
		id = file->build_id;
	}
	cache_list(action->call->cache, LIST_ALL, &entries);
	vec_each(entry, &entries)
		if (by_path ? !wanted || streq(entry->path, real   ? real
							    : gone ? gone
								   : wanted)
			    : id.size && build_id_equal(&entry->id, &id))
			TRY(evict(action, entry));
	return action->rows.len > before || !wanted
		       ? NULL
		       : error_hint(error_new("the cache has nothing for %s", wanted),
				    "`tprof buildid list` shows what it has");
}

static struct error *remove_builds(struct action *action)
{
	for (char **wanted = action->operands; *wanted; wanted++)
		TRY(take_out(action, *wanted, false));
	return NULL;
}

static struct error *purge(struct action *action)
{
	if (!action->operands[0] != action->settings->wants_all)
		return error_hint(error_usage("purge takes either paths or --all"),
				  "name the binaries whose builds are to go");
	for (char **wanted = action->operands; *wanted; wanted++)
		TRY(take_out(action, *wanted, true));
	return action->settings->wants_all ? take_out(action, NULL, true) : NULL;
}

static struct error *verify(struct action *action)
{
	AUTO(cache_entries) cache_entry_vec entries = { 0 };
	size_t damaged = 0;
	cache_list(action->call->cache, LIST_ALL, &entries);
	vec_each(entry, &entries) {
		AUTO(error) struct error *problem = cache_verify(entry);
		list_entry(action, entry, problem ? problem->message : "ok");
		damaged += problem != NULL;
	}
	if (!damaged)
		return NULL;
	action->call->status = STATUS_FAILURE;
	note_add(&action->notes, "damaged",
		 "%zu of %zu entries do not hold what they should; reports never use them", damaged,
		 entries.len);
	note_hint(&action->notes, "take each out with `tprof buildid remove ID`");
	return NULL;
}

static struct error *collect_garbage(struct action *action)
{
	const struct cache_limits limits = { (uint64_t)action->settings->max_size,
					     action->settings->max_age_ns };
	AUTO(cache_entries) cache_entry_vec entries = { 0 };
	cache_list(action->call->cache, LIST_ALL, &entries);
	cache_choose_evictions(&entries, limits);
	vec_each(entry, &entries)
		TRY(evict(action, entry));
	if (!action->settings->is_dry_run)
		cache_sweep(action->call->cache);
	if (!limits.size && !limits.age_ns) {
		note_add(&action->notes, "no-limit", "no limit is set, so no entry was removed");
		note_hint(&action->notes, "give --max-size or --max-age");
	}
	return NULL;
}

static struct error *unpack(struct action *action)
{
	AUTO(str_vec) str_vec added = { 0 };
	const char *path = action->settings->input ? action->settings->input
			   : action->operands[0]   ? action->operands[0]
						   : "perf.data.tar.bz2";
	TRY(archive_unpack(path, action->call->cache, &added, &action->notes));
	vec_each(name, &added)
		action_list(action, NULL, *name, "added");
	return NULL;
}

static void print_row(const struct listed *row, struct json *json, byte_buf *out)
{
	if (!json) {
		if (row->id.size || !row->status)
			buf_printf(out, "%-40s ", build_id_text(&row->id).text);
		buf_text(out, row->path);
		buf_str(out, row->status ? ": " : "");
		buf_text(out, row->status ? row->status : "");
		buf_char(out, '\n');
		return;
	}
	json_open_row(json);
	json_string(json, "build_id", row->id.size ? build_id_text(&row->id).text : NULL);
	json_string(json, "path", row->path);
	if (row->status)
		json_string(json, "status", row->status);
	if (row->used_ns) {
		json_unsigned(json, "size", row->size);
		json_unsigned(json, "last_used", row->used_ns / NS_PER_SEC);
	}
	json_close(json, '}');
}

static struct error *print_result(const struct action *action)
{
	AUTO(vec) byte_buf text = { 0 };
	const bool is_json = action->settings->format;
	struct json json = is_json ? json_document(&text) : (struct json){ 0 };
	if (is_json)
		json_open(&json, "entries", '[');
	vec_each(row, &action->rows)
		print_row(row, is_json ? &json : NULL, &text);
	if (is_json) {
		json_close(&json, ']');
		json_end_document(&json, &action->notes);
	}
	TRY(output_text(&text));
	console_notes(&action->notes);
	return NULL;
}

static struct error *run(struct invocation *call, void *settings)
{
	static const char *const names[] = { "list",	"add",	  "remove", "purge", "verify", "gc",
					     "archive", "unpack", "why",    "symfs", NULL };
	static const struct {
		struct error *(*run)(struct action *action);
		size_t least, most;
		bool needs_cache;
	} actions[] = { { list, 0, 1, false },
			{ add, 1, SIZE_MAX, true },
			{ remove_builds, 1, SIZE_MAX, true },
			{ purge, 0, SIZE_MAX, true },
			{ verify, 0, 0, true },
			{ collect_garbage, 0, 0, true },
			{ buildid_archive, 0, 1, false },
			{ unpack, 0, 1, true },
			{ buildid_why, 1, 1, false },
			{ buildid_symfs, 1, 1, false } };
	struct action action = { call, settings, call->operands + 1, { 0 }, { 0 } };
	size_t count = 0;
	int index = 0;
	if (!call->operands[0])
		return error_usage("name an action");
	TRY(parse_choice(call->operands[0], names, &index));
	while (action.operands[count])
		count++;
	if (count < actions[index].least || count > actions[index].most)
		return error_usage("too %s arguments for %s",
				   count < actions[index].least ? "few" : "many", names[index]);
	if (actions[index].needs_cache && !call->cache)
		return error_hint(error_new("there is no cache"), "set buildid.dir or HOME");
	struct error *error = actions[index].run(&action);
	error = error ? error : print_result(&action);
	vec_each(row, &action.rows) {
		free(row->path);
		free(row->status);
	}
	vec_free(&action.rows);
	notes_cleanup(&action.notes);
	return error;
}

const struct command buildid_command = {
	.name = "buildid",
	.summary = "Look after the cache of binaries, and carry symbols between machines",
	.usage = "list [RECORDING | BINARY]\nadd BINARY...\nremove BINARY|ID...\npurge PATH... | "
		 "--all\nverify\ngc [--max-size SIZE] [--max-age TIME]\n"
		 "why [-i RECORDING] BINARY|ID\narchive [-i RECORDING] [-o ARCHIVE]\nunpack "
		 "[ARCHIVE]\nsymfs [-i RECORDING] FOLDER",
	.options = options,
	COMMAND_SETTINGS(defaults),
	.run = run,
};
