#include "record/saver.h"

#include <elfutils/libdwelf.h>

#include <fcntl.h>

#include "base/errands.h"
#include "base/file.h"
#include "base/person.h"
#include "elf/elf_file.h"

struct saver {
	struct errands *thread;
	const char *root;
	struct person person;
	bool has_grown;
	struct error *error;
};

struct job {
	struct errand errand;
	struct saver *saver;
	struct cache_key key;
	const char *file;
	int fd;
	char path[];
};

static void keep_first_error(struct saver *saver, struct error *error)
{
	if (saver->error)
		error_free(error);
	else
		saver->error = error;
}

static bool save_if_matching(struct saver *saver, const struct cache_key *key, char *owned_path)
{
	AUTO(heap) char *path = owned_path;
	AUTO(elf_file) struct elf_file *file = NULL;
	if (error_discard(elf_file_open_path(path, &file)) ||
	    !build_id_equal(&file->build_id, &key->id))
		return false;
	keep_first_error(saver, cache_add_elf(saver->root, key, CACHE_DEBUG, file->fd));
	return true;
}

/* The next upgrade or rebuild replaces the debug file too. */
static void save_debug_file(struct saver *saver, const struct cache_key *key, const char *saved)
{
	AUTO(heap) char *folder = path_folder(key->path);
	AUTO(heap) char *saved_debug = cache_file_path(saver->root, key, CACHE_DEBUG);
	AUTO(elf_file) struct elf_file *code = NULL;
	if (!key->id.size || access(saved_debug, F_OK) == 0 ||
	    save_if_matching(saver, key, build_id_path("/usr/lib/debug", &key->id, ".debug")) ||
	    error_discard(elf_file_open_path(saved, &code)))
		return;
	const char *link = dwelf_elf_gnu_debuglink(code->elf, &(GElf_Word){ 0 });
	if (link && !streq(link, path_base(key->path)) &&
	    save_if_matching(saver, key, must_asprintf("%s/%s", folder, link)))
		return;
	if (link)
		save_if_matching(saver, key, must_asprintf("%s/.debug/%s", folder, link));
}

static void save(struct errand *errand)
{
	AUTO(heap) struct job *job = container_of(errand, struct job, errand);
	struct saver *saver = job->saver;
	person_adopt_for_files(&saver->person);
	AUTO(heap) char *saved = cache_file_path(saver->root, &job->key, job->file);
	saver->has_grown |= access(saved, F_OK) != 0;
	keep_first_error(saver, cache_add_elf(saver->root, &job->key, job->file, job->fd));
	save_debug_file(saver, &job->key, saved);
	cache_mark_used(saved);
	fd_cleanup(&job->fd);
	person_leave(&saver->person);
}

struct saver *saver_create(const char *root)
{
	struct saver *saver = NEW(struct saver);
	*saver = (struct saver){ .thread = errands_create(),
				 .root = root,
				 .person = person_current() };
	return saver;
}

void saver_add(struct saver *saver, const struct cache_key *key, const char *file, int fd)
{
	const size_t path_size = strlen(key->path) + 1;
	struct job *job = must_malloc(sizeof(*job) + path_size);
	*job = (struct job){ { .run = save }, saver, *key, file, fd };
	job->key.path = memcpy(job->path, key->path, path_size);
	errands_add(saver->thread, &job->errand);
	/* Each waits with a descriptor. */
	errands_wait(saver->thread, file_limit() / 16);
}

bool saver_finish(struct saver *saver, note_vec *notes)
{
	errands_destroy(saver->thread);
	if (saver->error)
		note_from_error(notes, "cache", saver->error);
	const bool has_grown = saver->has_grown;
	free(saver);
	return has_grown;
}
