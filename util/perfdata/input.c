#include "perfdata/input.h"

#include <errno.h>
#include <zstd.h>

#include "base/file.h"

struct block *block_adopt(uint8_t *data, size_t size, size_t capacity)
{
	struct block *block = NEW(struct block);
	block->data = data;
	block->size = size;
	block->capacity = capacity;
	block->users = 1;
	return block;
}

void block_evict(const struct block *block)
{
	if (block->is_mapped)
		pager_drop(block->pager, block->data, block->size);
}

void block_release(struct block *block)
{
	if (!block || --block->users)
		return;
	block_evict(block);
	if (!block->is_mapped)
		free(block->data);
	free(block);
}

void input_destroy(struct input *input)
{
	block_release(input->block);
	input->destroy(input);
}

void input_switch_block(struct input *input, struct block *block)
{
	block_release(input->block);
	input->block = block;
	input->position = 0;
}

struct error *input_want(struct input *input, size_t size)
{
	while (input_available(input) < size && !input->dry)
		TRY(input->fill(input));
	return NULL;
}

static void free_input(struct input *input)
{
	free(input);
}

static struct error *run_dry(struct input *input)
{
	input->dry = true;
	return NULL;
}

struct input *input_from_blocks(void)
{
	struct input *input = NEW(struct input);
	*input = (struct input){ .fill = run_dry, .destroy = free_input };
	return input;
}

struct mapping_input {
	struct input input;
	struct errands *pager;
	uint8_t *file;
	size_t next, end;
};

static struct error *fill_from_mapping(struct input *input)
{
	struct mapping_input *mapping = container_of(input, struct mapping_input, input);
	if (mapping->next >= mapping->end) {
		input->dry = true;
		return NULL;
	}
	const size_t start = mapping->next - input_available(input);
	mapping->next = MIN(mapping->end, (mapping->next / BLOCK_SIZE + 1) * BLOCK_SIZE);
	struct block *window = block_adopt(mapping->file + start, mapping->next - start, 0);
	window->offset = start;
	window->is_mapped = true;
	window->pager = mapping->pager;
	const size_t ahead = mapping->next + 2 * BLOCK_SIZE;
	if (ahead < mapping->end)
		pager_load(mapping->pager, mapping->file + ahead,
			   MIN(BLOCK_SIZE, mapping->end - ahead));
	input_switch_block(input, window);
	return NULL;
}

struct input *input_from_mapping(const struct mapped_file *file, size_t start, size_t end,
				 struct errands *pager)
{
	struct mapping_input *mapping = NEW(struct mapping_input);
	*mapping = (struct mapping_input){
		{ .fill = fill_from_mapping, .destroy = free_input }, pager, file->data, start, end
	};
	return &mapping->input;
}

/* The current block, or a new one that starts with the unread bytes if that is full. */
static struct block *block_with_room(struct input *input)
{
	if (input->block && input->block->size < input->block->capacity)
		return input->block;
	const size_t unread = input_available(input), capacity = MAX(BLOCK_SIZE, 2 * unread);
	struct block *block = block_adopt(must_malloc(capacity), unread, capacity);
	if (unread)
		memcpy(block->data, input_bytes(input), unread);
	block->offset = input_offset(input);
	input_switch_block(input, block);
	return block;
}

struct stream_input {
	struct input input;
	int fd;
};

static struct error *fill_from_stream(struct input *input)
{
	const int fd = container_of(input, struct stream_input, input)->fd;
	struct block *block = block_with_room(input);
	const ssize_t got = TEMP_FAILURE_RETRY(
		read(fd, block->data + block->size, block->capacity - block->size));
	if (got < 0)
		return error_system(errno, "cannot read at offset %" PRIu64,
				    block->offset + block->size);
	block->size += (size_t)got;
	input->dry = got == 0;
	return NULL;
}

struct input *input_from_stream(int fd)
{
	struct stream_input *stream = NEW(struct stream_input);
	*stream = (struct stream_input){
		{ .fill = fill_from_stream, .destroy = free_input, .may_wait = true }, fd
	};
	return &stream->input;
}

struct zstd_input {
	struct input input;
	ZSTD_DCtx *context;
	ZSTD_inBuffer piece;
	uint64_t piece_offset;
};

static struct error *fill_from_zstd(struct input *input)
{
	struct zstd_input *zstd = container_of(input, struct zstd_input, input);
	struct block *block = block_with_room(input);
	ZSTD_outBuffer out = { block->data, block->capacity, block->size };
	block->is_unpacked = true;
	block->offset = zstd->piece_offset;
	const size_t result = ZSTD_decompressStream(zstd->context, &out, &zstd->piece);
	if (ZSTD_isError(result))
		return error_hint(error_new("bad compressed data at offset %" PRIu64 ": %s",
					    zstd->piece_offset, ZSTD_getErrorName(result)),
				  "the file is damaged; copy or record it again");
	block->size = out.pos;
	input->dry = zstd->piece.pos == zstd->piece.size && out.pos < out.size;
	return NULL;
}

static void destroy_zstd(struct input *input)
{
	ZSTD_freeDCtx(container_of(input, struct zstd_input, input)->context);
	free(input);
}

struct input *input_from_zstd(void)
{
	struct zstd_input *zstd = NEW(struct zstd_input);
	zstd->input =
		(struct input){ .fill = fill_from_zstd, .destroy = destroy_zstd, .dry = true };
	zstd->context = must_have(ZSTD_createDCtx());
	return &zstd->input;
}

void input_zstd_feed(struct input *input, struct cursor piece, uint64_t offset)
{
	struct zstd_input *zstd = container_of(input, struct zstd_input, input);
	zstd->piece = (ZSTD_inBuffer){ piece.at, cursor_left(&piece), 0 };
	zstd->piece_offset = offset;
	input->dry = false;
}
