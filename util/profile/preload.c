#include "profile/preload.h"

#include "unwind/unwinder.h"

static void load(struct task *task)
{
	struct preloader *preloader = container_of(task, struct preloader, task);
	vec_each(file, &preloader->files) {
		elf_symbols(*file);
		if (!elf_has_symtab(*file))
			elf_functions(*file);
	}
	atomic_store(&preloader->is_busy, false);
}

static bool has_spare_core(const struct session *session)
{
	/* Unwinding uses every core, and the files too. */
	vec_each(event, &session->recording->events)
		if (event_needs_unwinding(*event))
			return false;
	return team_size(session->team) > 1 &&
	       !finder_has_servers(resolver_finder(session->resolver)) &&
	       reader_has_more(session->reader);
}

void preloader_poke(struct preloader *preloader, struct session *session)
{
	struct finder *finder = resolver_finder(session->resolver);
	if (atomic_load(&preloader->is_busy) || !has_spare_core(session))
		return;
	task_join(&preloader->task);
	preloader->files.len = 0;
	vec_cover(&preloader->seen, session->machine.binaries.len);
	for (; preloader->seen_locations < session->stacks.locations.len;
	     preloader->seen_locations++) {
		const struct binary *binary =
			session_binary_at(session, (uint32_t)preloader->seen_locations);
		if (preloader->seen.at[binary->id])
			continue;
		preloader->seen.at[binary->id] = true;
		struct elf_file *code = finder_code(finder, binary),
				*debug = code && !elf_has_symtab(code)
						 ? finder_debug(finder, binary)
						 : NULL;
		if (code)
			vec_push(&preloader->files, code);
		if (debug)
			vec_push(&preloader->files, debug);
	}
	preloader->task.run = load;
	atomic_store(&preloader->is_busy, preloader->files.len > 0);
	if (preloader->files.len && task_start(&preloader->task) != 0)
		atomic_store(&preloader->is_busy, false);
}

void preloader_finish(struct preloader *preloader)
{
	task_join(&preloader->task);
	vec_free(&preloader->files);
	vec_free(&preloader->seen);
}
