/* HTTP requests, through libcurl. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct http_request {
	const char *url;
	const char *body;	    /* makes it a POST */
	const char *const *headers; /* ends with NULL; may be NULL */
	bool follows_redirects;
	uint64_t patience_ns; /* for the server to say anything, or anything more */
	int fd;		      /* takes the reply, or -1 to keep it in the result */
};

struct http_reply {
	long status;
	int64_t retry_after; /* seconds, or 0 */
	char *location;	     /* of a redirect that was not followed */
	byte_buf body;
};

/* A reply with any status is no error. Silence is one with the code ETIMEDOUT. */
MUST_USE struct error *http_send(const struct http_request *request, struct http_reply *reply);
void http_reply_cleanup(struct http_reply *reply);
/* Appends `text` as one part of a URL or a form. */
void buf_url_part(byte_buf *out, const char *text);
/* Without any user name and password, for messages. Free it. */
char *url_for_display(const char *url);
