/*
 * Brings a mapped file's pages in ahead of its reader and drops them behind it. On a large file
 * that costs as much as the parsing, so there it is left to `pager`, which otherwise is NULL.
 */
#pragma once

#include "base/errands.h"

#define SMALLEST_PAGED_FILE (16 * MIB)

void pager_load(struct errands *pager, uint8_t *start, size_t size);
/* The pages are read in again if they are used. */
void pager_drop(struct errands *pager, uint8_t *start, size_t size);
