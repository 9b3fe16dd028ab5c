/* A stream of bytes that arrives in counted blocks, so that records can be used where they lie. */
#pragma once

#include "base/cursor.h"
#include "base/file.h"
#include "perfdata/pager.h"

#define BLOCK_SIZE MIB

struct block {
	uint8_t *data;
	size_t size, capacity;
	uint64_t offset; /* of data[0] in the file */
	uint32_t users;
	struct errands *pager;
	bool is_mapped;	  /* a window on a mapped file */
	bool is_unpacked; /* decompressed: `offset` is that of the compressed record */
};

/* Takes over `data`, which came from malloc(). */
struct block *block_adopt(uint8_t *data, size_t size, size_t capacity);
void block_release(struct block *block);
/* Gives a mapped block's memory back for now. It is read in again on use. */
void block_evict(const struct block *block);

struct input {
	/* Adds bytes after the unread ones, or sets `dry`. */
	struct error *(*fill)(struct input *input);
	/* Frees what the implementation holds, and the input itself. */
	void (*destroy)(struct input *input);
	struct block *block; /* NULL before the first fill */
	size_t position;
	bool dry;
	bool may_wait; /* fill() can block on another process */
};

void input_destroy(struct input *input);
DEFINE_AUTO(input, struct input, input_destroy)
/* Takes over `block`, and makes it the current one. */
void input_switch_block(struct input *input, struct block *block);

static inline size_t input_available(const struct input *input)
{
	return input->block ? input->block->size - input->position : 0;
}

static inline const uint8_t *input_bytes(const struct input *input)
{
	return input->block ? input->block->data + input->position : NULL;
}

static inline uint64_t block_offset_of(const struct block *block, const uint8_t *byte)
{
	return block->offset + (block->is_unpacked ? 0 : (uint64_t)(byte - block->data));
}

static inline uint64_t input_offset(const struct input *input)
{
	return input->block ? block_offset_of(input->block, input_bytes(input)) : 0;
}

/* Fills until `size` bytes lie together, or the input is dry. */
MUST_USE struct error *input_want(struct input *input, size_t size);

/* The file and the pager must outlive the input and its blocks. */
struct input *input_from_mapping(const struct mapped_file *file, size_t start, size_t end,
				 struct errands *pager);
/* Has only the blocks that input_switch_block() gives it. */
struct input *input_from_blocks(void);
/* Borrows `fd`. */
struct input *input_from_stream(int fd);
/* One zstd stream that arrives in pieces. It is dry between them. */
struct input *input_from_zstd(void);
/* `piece` must stay valid until the input is dry again. */
void input_zstd_feed(struct input *input, struct cursor piece, uint64_t offset);
