/* Typed growable arrays. A zeroed one is empty; growth moves the items. */
#pragma once

#include "base/common.h"

#define VEC(type)                     \
	struct {                      \
		__typeof__(type) *at; \
		size_t len, cap;      \
	}

__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *capacity, size_t wanted,
						size_t item_size);

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->at))
#define vec_reserve(vec, extra)                                                              \
	(!(vec)->at || (vec)->len + (extra) > (vec)->cap                                     \
		 ? (void)((vec)->at = vec_grow((vec)->at, &(vec)->cap, (vec)->len + (extra), \
					       vec_item_size(vec)))                          \
		 : (void)0)
#define vec_push(vec, ...)                                    \
	do {                                                  \
		__typeof__(*(vec)->at) pushed_ = __VA_ARGS__; \
		vec_reserve(vec, 1);                          \
		(vec)->at[(vec)->len++] = pushed_;            \
	} while (0)
#define vec_append(vec, items, count)                                                          \
	do {                                                                                   \
		const size_t appended_ = (count);                                              \
		vec_reserve(vec, appended_);                                                   \
		if (appended_)                                                                 \
			memcpy((vec)->at + (vec)->len, items, appended_ * vec_item_size(vec)); \
		(vec)->len += appended_;                                                       \
	} while (0)
/* Lengthens with zeroed items until `index` exists. */
#define vec_cover(vec, index)                                                           \
	do {                                                                            \
		if (!(vec)->at || (size_t)(index) >= (vec)->len) {                      \
			const size_t added_ = (size_t)(index) + 1 - (vec)->len;         \
			vec_reserve(vec, added_);                                       \
			memset((vec)->at + (vec)->len, 0, added_ * vec_item_size(vec)); \
			(vec)->len += added_;                                           \
		}                                                                       \
	} while (0)
#define vec_last(vec) (&(vec)->at[(vec)->len - 1])
#define vec_each(item, vec)                                                                       \
	for (__typeof__(*(vec)->at) *item = (vec)->at; (item) && (item) < (vec)->at + (vec)->len; \
	     (item)++)
#define vec_sort(vec, order) \
	((vec)->len > 1 ? qsort((vec)->at, (vec)->len, vec_item_size(vec), order) : (void)0)
/* How many of the items, which are in the order of their 64-bit `key`, have it at or below `value`.
 */
#define vec_count_up_to(vec, key, value) \
	((vec)->len ? count_up_to(&(vec)->at->key, vec_item_size(vec), (vec)->len, value) : 0)

static inline size_t count_up_to(const uint64_t *first_key, size_t item_size, size_t count,
				 uint64_t value)
{
	const size_t stride = item_size / sizeof(*first_key);
	size_t low = 0;
	for (; count > 1; count -= count / 2)
		low += first_key[(low + count / 2) * stride] <= value ? count / 2 : 0;
	return low + (count && first_key[low * stride] <= value);
}

#define vec_free(vec) (free((vec)->at), (vec)->at = NULL, (vec)->len = (vec)->cap = 0)
/* For AUTO(vec): the items are the first member of every VEC. */
#define vec_cleanup heap_cleanup

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(int) int_vec;
/* Owns its strings. */
typedef VEC(char *) str_vec;

void str_vec_cleanup(str_vec *strings);
/* Appends each non-empty piece of `text` between any of `separators`, without outer blanks. */
void str_vec_split(str_vec *pieces, const char *text, const char *separators);
bool str_vec_has(const str_vec *strings, const char *text);
bool int_vec_has(const int_vec *numbers, int number);
void int_vec_sort_unique(int_vec *numbers);
