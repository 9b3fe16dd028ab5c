/* What tprof and its agent on another machine say to each other, over one stream each way. */
#pragma once
#include "base/buf.h"

/* The agent's first line, before its pid. A login script may print other lines first. */
#define AGENT_GREETING "tprof-agent "

/* The command's standard output and error, and then the files that it writes. */
enum { STREAM_OUTPUT, STREAM_ERROR, FIRST_FILE_STREAM, STREAM_COUNT = FIRST_FILE_STREAM + 4 };
/* The agent's descriptor that a stream is written to. */
enum { FIRST_STREAM_FD = 20, LARGEST_CHUNK = 256 * 1024 };

enum frame_kind {
	/* To the agent. */
	FRAME_START = STREAM_COUNT, /* tprof's arguments, each ending in NUL */
	FRAME_INPUT,		    /* an empty one ends the input */
	FRAME_SIGNAL,		    /* one byte */
	FRAME_WANT,		    /* a path in the agent's cache */
	/* From it, besides those whose kind is a stream. */
	FRAME_READY, /* for more input */
	FRAME_EXIT,  /* one byte */
	FRAME_FILE,  /* an empty one ends the file, which is empty if it is not there */
	FRAME_NONE,  /* the link has ended */
};

bool frame_send(int fd, uint32_t kind, const void *bytes, size_t size);
/* Waits for a whole frame, and replaces `payload` with it. */
uint32_t frame_receive(int fd, byte_buf *payload);
/* Sends what one read() of `source` gives, as a frame even if that is its end. Returns as read()
 * does. */
ssize_t frame_relay(int fd, uint32_t kind, int source, size_t most);
