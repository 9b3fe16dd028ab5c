/*
 * Brings a mapped file's pages in ahead of its reader and drops them behind it. On a large file
 * that costs as much as the parsing, so there it happens on a thread of its own.
 */
#pragma once

#include "base/common.h"

struct pager;

/* NULL, which does the work at once, for a small file. */
struct pager *pager_create(size_t file_size);
void pager_destroy(struct pager *pager);
void pager_load(struct pager *pager, uint8_t *start, size_t size);
/* The pages are read in again if they are used. */
void pager_drop(struct pager *pager, uint8_t *start, size_t size);
