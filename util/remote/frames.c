#include "remote/frames.h"

#include <endian.h>
#include <errno.h>

#include "base/file.h"

bool frame_send(int fd, uint32_t kind, const void *bytes, size_t size)
{
	AUTO(vec) byte_buf frame = { 0 };
	buf_u32(&frame, htole32(kind));
	buf_u32(&frame, htole32((uint32_t)size));
	buf_add(&frame, bytes, size);
	return write_all(fd, frame.at, frame.len) == 0;
}

static bool read_exactly(int fd, char *bytes, size_t size)
{
	for (ssize_t got; size; bytes += got, size -= (size_t)got)
		if ((got = TEMP_FAILURE_RETRY(read(fd, bytes, size))) <= 0)
			return false;
	return true;
}

uint32_t frame_receive(int fd, byte_buf *payload)
{
	uint32_t head[2];
	payload->len = 0;
	if (!read_exactly(fd, (char *)head, sizeof(head)) || le32toh(head[1]) > 16 * MIB)
		return FRAME_NONE;
	vec_reserve(payload, le32toh(head[1]) + 1);
	payload->len = le32toh(head[1]);
	return read_exactly(fd, payload->at, payload->len)
		       ? MIN(le32toh(head[0]), (uint32_t)FRAME_NONE)
		       : FRAME_NONE;
}

ssize_t frame_relay(int fd, uint32_t kind, int source, size_t most)
{
	AUTO(heap) char *chunk = must_malloc(most);
	const ssize_t got = TEMP_FAILURE_RETRY(read(source, chunk, most));
	return got < 0 || frame_send(fd, kind, chunk, (size_t)got) ? got : -1;
}
