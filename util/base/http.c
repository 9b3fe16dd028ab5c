#include "base/http.h"

#include <ctype.h>
#include <errno.h>

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#undef curl_easy_setopt
#undef curl_easy_getinfo

#include "base/file.h"
#include "base/library.h"

#define CURL_FUNCTIONS(each)                                                             \
	each(curl_easy_init) each(curl_easy_setopt) each(curl_easy_perform)              \
		each(curl_easy_getinfo) each(curl_easy_cleanup) each(curl_easy_strerror) \
			each(curl_slist_append) each(curl_slist_free_all)
DEFINE_LIBRARY(curl, "libcurl.so.4", "libcurl4", CURL_FUNCTIONS)

struct transfer {
	const struct http_request *request;
	struct http_reply *reply;
	uint64_t heard_at_ns, size;
};

static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	const bool is_kept = transfer->request->fd < 0;
	size *= count;
	transfer->heard_at_ns = monotonic_ns();
	transfer->size += size;
	if (transfer->size > (is_kept ? 16 * MIB : 16384 * MIB))
		return 0;
	if (is_kept)
		buf_add(&transfer->reply->body, bytes, size);
	return is_kept || write_all(transfer->request->fd, bytes, size) == 0 ? size : 0;
}

static int has_lost_patience(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	const struct transfer *transfer = context;
	(void)a, (void)b, (void)c, (void)d;
	return monotonic_ns() - transfer->heard_at_ns > transfer->request->patience_ns;
}

struct error *http_send(const struct http_request *request, struct http_reply *reply)
{
	struct transfer transfer = { request, reply, monotonic_ns(), 0 };
	struct curl_slist *headers = NULL;
	char *location = NULL;
	curl_off_t retry_after = 0;
	struct curl api;
	*reply = (struct http_reply){ 0 };
	TRY(curl_load(&api));
	CURL *handle = must_have(api.curl_easy_init());
	for (const char *const *header = request->headers; header && *header; header++)
		headers = must_have(api.curl_slist_append(headers, *header));
	api.curl_easy_setopt(handle, CURLOPT_URL, request->url);
	api.curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
	api.curl_easy_setopt(handle, CURLOPT_USERAGENT, "tprof/" TPROF_VERSION);
	api.curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
	api.curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
	api.curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
	api.curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, (long)request->follows_redirects);
	api.curl_easy_setopt(handle, CURLOPT_MAXREDIRS, 10L);
	api.curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_bytes);
	api.curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
	api.curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, has_lost_patience);
	api.curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
	api.curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
	if (request->body)
		api.curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
	const CURLcode result = api.curl_easy_perform(handle);
	api.curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply->status);
	api.curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
	api.curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &location);
	reply->retry_after = retry_after;
	reply->location = location ? must_strdup(location) : NULL;
	api.curl_easy_cleanup(handle);
	api.curl_slist_free_all(headers);
	if (result == CURLE_OK)
		return NULL;
	struct error *error = error_new("%s", result == CURLE_ABORTED_BY_CALLBACK
						      ? "the server did not answer"
						      : api.curl_easy_strerror(result));
	error->code = result == CURLE_ABORTED_BY_CALLBACK ? ETIMEDOUT : 0;
	return error;
}

void http_reply_cleanup(struct http_reply *reply)
{
	free(reply->location);
	vec_free(&reply->body);
}

void buf_url_part(byte_buf *out, const char *text)
{
	const bool is_only_dots = !text[strspn(text, ".")];
	for (; *text; text++) {
		if ((isalnum((unsigned char)*text) && !(*text & 0x80)) ||
		    (strchr("-_.~", *text) && !is_only_dots))
			buf_char(out, *text);
		else
			buf_printf(out, "%%%02X", (uint8_t)*text);
	}
}

char *url_for_display(const char *url)
{
	const char *host = strstr(url, "://");
	const char *at = host ? memrchr(host + 3, '@', strcspn(host + 3, "/")) : NULL;
	return at ? must_asprintf("%.*s%s", (int)(host + 3 - url), url, at + 1) : must_strdup(url);
}
