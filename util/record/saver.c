#include "record/saver.h"

#include <elfutils/libdwelf.h>

#include <fcntl.h>

#include "base/file.h"
#include "base/parallel.h"
#include "base/person.h"
#include "elf/elf_file.h"

struct job {
	struct cache_key key;
	char *path;
	const char *file;
	int fd;
};

struct saver {
	struct task task;
	const char *root;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(struct job) jobs;
	size_t done;
	bool is_closed, has_grown;
	struct error *error;
};

static bool take_job(struct saver *saver, struct job *job)
{
	HOLD(&saver->lock);
	while (saver->done == saver->jobs.len && !saver->is_closed)
		pthread_cond_wait(&saver->changed, &saver->lock);
	if (saver->done == saver->jobs.len)
		return false;
	*job = saver->jobs.at[saver->done++];
	return true;
}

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

static void save_all(struct task *task)
{
	struct saver *saver = container_of(task, struct saver, task);
	const struct person person = person_current();
	person_adopt_for_files(&person);
	for (struct job job; take_job(saver, &job);) {
		job.key.path = job.path;
		AUTO(heap) char *saved = cache_file_path(saver->root, &job.key, job.file);
		saver->has_grown |= access(saved, F_OK) != 0;
		keep_first_error(saver, cache_add_elf(saver->root, &job.key, job.file, job.fd));
		save_debug_file(saver, &job.key, saved);
		cache_mark_used(saved);
		fd_cleanup(&job.fd);
		free(job.path);
	}
	person_leave(&person);
}

struct saver *saver_create(const char *root)
{
	struct saver *saver = NEW(struct saver);
	saver->task.run = save_all;
	saver->root = root;
	pthread_mutex_init(&saver->lock, NULL);
	pthread_cond_init(&saver->changed, NULL);
	return saver;
}

void saver_add(struct saver *saver, const struct cache_key *key, const char *file, int fd)
{
	HOLD(&saver->lock);
	vec_push(&saver->jobs, { *key, must_strdup(key->path), file, fd });
	pthread_cond_signal(&saver->changed);
	if (!saver->task.started && task_start(&saver->task) != 0)
		return; /* saver_finish() does the work */
}

bool saver_finish(struct saver *saver, note_vec *notes)
{
	pthread_mutex_lock(&saver->lock);
	saver->is_closed = true;
	pthread_cond_signal(&saver->changed);
	pthread_mutex_unlock(&saver->lock);
	task_join(&saver->task);
	save_all(&saver->task);
	if (saver->error)
		note_from_error(notes, "cache", saver->error);
	const bool has_grown = saver->has_grown;
	vec_free(&saver->jobs);
	free(saver);
	return has_grown;
}
