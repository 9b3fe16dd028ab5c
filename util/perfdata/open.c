/* Finds out what a path holds, and sets a reader up for it. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "perfdata/reader_private.h"

static struct reader *reader_create(const char *name)
{
	struct reader *reader = NEW(struct reader);
	reader->name = must_strdup(name);
	reader->stream_fd = -1;
	reader->order.recording = &reader->recording;
	return reader;
}

void reader_close(struct reader *reader)
{
	order_cleanup(&reader->order);
	vec_each(source, &reader->sources) {
		input_cleanup(&source->unpacked);
		input_destroy(source->input);
	}
	vec_free(&reader->sources);
	errands_cleanup(&reader->pager);
	vec_each(file, &reader->files)
		mapped_file_cleanup(file);
	vec_free(&reader->files);
	fd_cleanup(&reader->stream_fd);
	recording_cleanup(&reader->recording);
	vec_free(&reader->split_record);
	idmap_cleanup(&reader->deferred_by_cookie);
	vec_free(&reader->deferred);
	notes_cleanup(&reader->notes);
	free(reader->name);
	free(reader);
}

struct recording *reader_recording(struct reader *reader)
{
	return &reader->recording;
}

const char *reader_name(const struct reader *reader)
{
	return reader->name;
}

bool reader_has_whole_header(const struct reader *reader)
{
	return !reader->is_pipe && !reader->is_cut && !reader->is_unfinished;
}

const note_vec *reader_notes(const struct reader *reader)
{
	return &reader->notes;
}

struct reader *reader_for_feeding(void)
{
	struct reader *reader = reader_create("the kernel's buffers");
	reader->recording.is_live = true;
	vec_push(&reader->sources, { .input = input_from_blocks() });
	return reader;
}

static struct error *map_file(struct reader *reader, int fd, struct mapped_file *file)
{
	TRY(mapped_file_open(fd, file));
	vec_push(&reader->files, *file);
	return NULL;
}

static void add_range(struct reader *reader, const struct mapped_file *file, size_t start,
		      size_t end)
{
	if (!reader->pager && end - start >= SMALLEST_PAGED_FILE)
		reader->pager = errands_create();
	vec_push(&reader->sources,
		 { .input = input_from_mapping(file, start, end, reader->pager) });
	reader->total_bytes += end - start;
}

static struct error *open_file(struct reader *reader, int fd)
{
	struct mapped_file file;
	enum container container;
	TRY(map_file(reader, fd, &file));
	TRY(metadata_identify(cursor_over(file.data, MIN(file.size, 256), false), &container,
			      &reader->recording.swap));
	struct data_section data = { .start = PIPE_HEADER_SIZE, .end = file.size };
	if (container == CONTAINER_FILE)
		TRY(metadata_read_header(&reader->recording,
					 cursor_over(file.data, file.size, reader->recording.swap),
					 &data, &reader->notes));
	reader->is_pipe = container == CONTAINER_PIPE;
	reader->is_cut = data.is_cut;
	reader->is_unfinished = data.is_unfinished;
	add_range(reader, &file, data.start, data.end);
	return NULL;
}

/* A file's header points to its end, so one that comes through a pipe must land somewhere first. */
static struct error *open_spooled(struct reader *reader, struct input *input)
{
	const char *folder = getenv("TMPDIR");
	AUTO(heap)
	char *path = must_asprintf("%s/tprof-XXXXXX", folder && *folder ? folder : "/tmp");
	AUTO(fd) int fd = mkostemp(path, O_CLOEXEC);
	int failure = fd < 0 || unlink(path) != 0 ? errno : 0;
	while (!failure && input_available(input)) {
		failure = write_all(fd, input_bytes(input), input_available(input));
		input->position += input_available(input);
		TRY(input_want(input, 1));
	}
	if (failure)
		return error_hint(error_system(failure, "cannot copy it to %s", path),
				  "name the file itself with -i, or set TMPDIR");
	return open_file(reader, fd);
}

static struct error *open_stream(struct reader *reader, int fd)
{
	AUTO(input) struct input *input = input_from_stream(fd);
	enum container container;
	if (isatty(fd))
		return error_hint(error_new("it is a terminal"),
				  "pipe a recording in, or name one with -i");
	TRY(input_want(input, PIPE_HEADER_SIZE));
	TRY(metadata_identify(
		cursor_over(input_bytes(input), MIN(input_available(input), 256), false),
		&container, &reader->recording.swap));
	if (container == CONTAINER_FILE)
		return open_spooled(reader, input);
	input->position += PIPE_HEADER_SIZE;
	reader->is_pipe = true;
	vec_push(&reader->sources, { .input = TAKE(input) });
	return NULL;
}

static struct error *add_thread_files(struct reader *reader, const char *folder)
{
	AUTO(str_vec) str_vec names = { 0 };
	list_folder_at(AT_FDCWD, folder, &names);
	vec_each(name, &names) {
		const char *number = after_prefix(*name, "data.");
		if (!number || !*number || number[strspn(number, "0123456789")])
			continue;
		AUTO(heap) char *path = must_asprintf("%s/%s", folder, *name);
		AUTO(fd) int fd = open_regular(path);
		struct mapped_file file;
		if (fd < 0)
			return error_system(errno, "cannot open %s", path);
		TRY(map_file(reader, fd, &file));
		add_range(reader, &file, 0, file.size);
	}
	return NULL;
}

static struct error *open_path(struct reader *reader, const char *path)
{
	struct stat status;
	reader->stream_fd = streq(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
					     : open(path, O_RDONLY | O_CLOEXEC);
	if (reader->stream_fd < 0 || fstat(reader->stream_fd, &status) != 0) {
		const int failure = errno;
		struct error *error = error_system(failure, "cannot open it");
		if (failure == EACCES)
			return error_hint(
				error,
				"recordings are private to whoever made them; ask for a copy");
		return failure == ENOENT ? error_hint(error, "make one with `tprof record -- "
							     "COMMAND`, or name one with -i")
					 : error;
	}
	const bool is_folder = S_ISDIR(status.st_mode);
	if (!is_folder && !S_ISREG(status.st_mode)) {
		reader->recording.ended_by_ns = realtime_ns();
		return open_stream(reader, reader->stream_fd);
	}
	if (is_folder) {
		AUTO(heap) char *main_file = must_asprintf("%s/data", path);
		fd_cleanup(&reader->stream_fd);
		reader->stream_fd = open_regular(main_file);
		if (reader->stream_fd < 0 && errno == EACCES)
			return error_system(errno, "cannot open %s", main_file);
		if (reader->stream_fd < 0 || fstat(reader->stream_fd, &status) != 0)
			return error_hint(error_new("it is a folder, and not one that `perf record "
						    "--threads` wrote"),
					  "name a recording inside it");
	}
	reader->recording.ended_by_ns = timespec_ns(status.st_mtim);
	TRY(open_file(reader, reader->stream_fd));
	if (is_folder)
		return add_thread_files(reader, path);
	AUTO(heap) char *folder = path_folder(path);
	return reader->recording.is_directory && streq(path_base(path), "data")
		       ? add_thread_files(reader, folder)
		       : NULL;
}

struct error *reader_open(const char *path, struct progress *progress, struct reader **result)
{
	AUTO(reader)
	struct reader *reader = reader_create(streq(path, "-") ? "standard input" : path);
	reader->progress = progress;
	struct error *error = open_path(reader, path);
	if (error)
		return error_context(error, "%s", reader->name);
	*result = TAKE(reader);
	return NULL;
}
