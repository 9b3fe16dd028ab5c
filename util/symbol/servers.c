#include "symbol/servers.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/http.h"
#include "base/library.h"
#include "base/parallel.h"
#include "buildid/cache.h"
#include "symbol/breakpad.h"

#define DEBUGINFOD_FUNCTIONS(each)                                                  \
	each(debuginfod_begin) each(debuginfod_end) each(debuginfod_find_debuginfo) \
		each(debuginfod_find_executable) each(debuginfod_set_progressfn)
DEFINE_LIBRARY(debuginfod, "libdebuginfod.so.1", "libdebuginfod1", DEBUGINFOD_FUNCTIONS)

/* All silent servers share this much waiting. Once it is spent, each further one gets a moment. */
#define PATIENCE_NS (6 * NS_PER_SEC)
#define LAST_PATIENCE_NS NS_PER_SEC
#define MISS_MEMORY_NS (3600 * NS_PER_SEC)
#define SILENCE_MEMORY_NS (300 * NS_PER_SEC)

struct servers {
	const char *cache;
	pthread_mutex_t lock;
	str_vec silent;
	bool has_waited;
};

struct servers *servers_create(const char *cache)
{
	struct servers *servers = NEW(struct servers);
	servers->cache = cache;
	pthread_mutex_init(&servers->lock, NULL);
	return servers;
}

void servers_destroy(struct servers *servers)
{
	str_vec_cleanup(&servers->silent);
	free(servers);
}

static char *marker_path(const struct servers *servers, const char *url)
{
	return servers->cache ? must_asprintf("%s/" CACHE_MISSES "/%016" PRIx64, servers->cache,
					      (uint64_t)XXH3_64bits(url, strlen(url)))
			      : NULL;
}

static bool is_remembered(const struct servers *servers, const char *url, uint64_t memory_ns)
{
	AUTO(heap) char *path = marker_path(servers, url);
	struct stat status;
	return path && stat(path, &status) == 0 &&
	       realtime_ns() - timespec_ns(status.st_mtim) < memory_ns;
}

static void remember(const struct servers *servers, const char *url)
{
	AUTO(heap) char *path = marker_path(servers, url);
	AUTO(heap) char *folder = path ? path_folder(path) : NULL;
	AUTO(fd)
	int fd = path && make_folders(folder, 0700) == 0
			 ? open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
			 : -1;
	if (fd >= 0)
		futimens(fd, NULL);
}

static struct error *silence(struct servers *servers, const char *url, bool is_new)
{
	HOLD(&servers->lock);
	if (!str_vec_has(&servers->silent, url))
		vec_push(&servers->silent, must_strdup(url));
	servers->has_waited |= is_new;
	if (is_new)
		remember(servers, url);
	return error_new("the server did not answer");
}

/* 0 for a server that is known to be silent. */
static uint64_t patience_for(struct servers *servers, const char *url)
{
	HOLD(&servers->lock);
	if (str_vec_has(&servers->silent, url) || is_remembered(servers, url, SILENCE_MEMORY_NS))
		return 0;
	return servers->has_waited ? LAST_PATIENCE_NS : PATIENCE_NS;
}

static struct error *absence(void)
{
	struct error *error = error_new("the server does not have it");
	error->code = ENOENT;
	return error;
}

struct download {
	uint64_t patience_ns, heard_at_ns;
	long progress;
	bool gave_up;
};

/* The library's callback has no argument of ours, and is called on the thread that asked. */
static __thread struct download *current_download;

static int watch_download(debuginfod_client *client, long done, long total)
{
	struct download *download = current_download;
	(void)client;
	/* Until bytes arrive, `done` only counts the library's own turns. */
	if (total > 0 && done != download->progress)
		download->heard_at_ns = monotonic_ns();
	download->progress = done;
	download->gave_up = monotonic_ns() - download->heard_at_ns > download->patience_ns;
	return download->gave_up;
}

struct error *servers_ask_debuginfod(struct servers *servers, const char *urls,
				     const struct build_id *id, bool wants_code, int *fd,
				     char **stored_at)
{
	struct download download = { .patience_ns = patience_for(servers, urls),
				     .heard_at_ns = monotonic_ns() };
	struct debuginfod api;
	debuginfod_client *client;
	if (!download.patience_ns)
		return silence(servers, urls, false);
	TRY(debuginfod_load(&api));
	{
		HOLD(&servers->lock);
		const char *current = getenv("DEBUGINFOD_URLS");
		if (!current || !streq(current, urls))
			setenv("DEBUGINFOD_URLS", urls, 1);
		client = must_have(api.debuginfod_begin());
	}
	current_download = &download;
	api.debuginfod_set_progressfn(client, watch_download);
	*fd = (wants_code ? api.debuginfod_find_executable
			  : api.debuginfod_find_debuginfo)(client, id->bytes, id->size, stored_at);
	api.debuginfod_end(client);
	current_download = NULL;
	if (*fd >= 0)
		return NULL;
	if (download.gave_up)
		return silence(servers, urls, true);
	return *fd == -ENOENT ? absence() : error_new("the download failed: %s", strerror(-*fd));
}

struct error *servers_ask_breakpad(struct servers *servers, const char *url, const char *name,
				   const struct build_id *id, int *fd)
{
	enum { TRIES = 3 };
	AUTO(vec) byte_buf address = { 0 };
	buf_printf(&address, "%s%s", url, ends_with(url, "/") ? "" : "/");
	buf_url_part(&address, name);
	buf_printf(&address, "/%s/", breakpad_debug_id(id).text);
	buf_url_part(&address, name);
	buf_str(&address, ".sym");
	if (is_remembered(servers, buf_cstr(&address), MISS_MEMORY_NS))
		return absence();
	for (int attempt = 1;; attempt++) {
		AUTO(fd) int file = memfd_create("symbols", MFD_CLOEXEC);
		AUTO(http_reply) struct http_reply reply = { 0 };
		const struct http_request request = { .url = address.at,
						      .follows_redirects = true,
						      .patience_ns = patience_for(servers, url),
						      .fd = file };
		if (!request.patience_ns)
			return silence(servers, url, false);
		struct error *error = http_send(&request, &reply);
		if (error && error->code == ETIMEDOUT && error_discard(error))
			return silence(servers, url, true);
		if (error)
			return error_context(error, "the download failed");
		if (reply.status == 200) {
			*fd = take_fd(&file);
			return NULL;
		}
		if (reply.status == 404) {
			remember(servers, address.at);
			return absence();
		}
		if ((reply.status != 429 && reply.status < 500) || attempt == TRIES)
			return error_new("the server answered with status %ld", reply.status);
		usleep((useconds_t)(reply.retry_after > 0 ? MIN(reply.retry_after, 2) * 1000000
							  : attempt * 200000L));
	}
}

void servers_add_notes(struct servers *servers, note_vec *notes)
{
	HOLD(&servers->lock);
	vec_each(url, &servers->silent) {
		AUTO(heap) char *shown = url_for_display(*url);
		note_add(notes, "silent-server",
			 "the symbol server %s did not answer, and is left alone for five minutes",
			 shown);
		note_hint(notes, "check DEBUGINFOD_URLS and symbols.server");
	}
}
