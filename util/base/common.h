/* The vocabulary that every file shares: fixed-width types, cleanup and allocation. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define array_each(item, array) \
	for (__typeof__(&(array)[0]) item = (array); (item) < (array) + ARRAY_SIZE(array); (item)++)
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define MUST_USE __attribute__((warn_unused_result))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SEC UINT64_C(1000000000)

/* The absent value of any dense 32-bit id. */
#define NO_ID UINT32_MAX

/* AUTO(name) releases a variable at the end of its scope, through name_cleanup(). */
#define AUTO(name) __attribute__((cleanup(name##_cleanup), unused))
#define DEFINE_AUTO(name, type, release)                           \
	static inline void name##_cleanup(__typeof__(type) **slot) \
	{                                                          \
		if (*slot)                                         \
			release(*slot);                            \
		*slot = NULL;                                      \
	}
/* Moves a pointer out of an AUTO variable. */
#define TAKE(pointer)                                   \
	__extension__({                                 \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void heap_cleanup(void *slot)
{
	free(*(void **)slot);
}

/* Defines a qsort() comparison whose body sees typed `a` and `b`. */
#define DEFINE_ORDER(name, type)                                                       \
	static int name##_typed(const __typeof__(type) *a, const __typeof__(type) *b); \
	static int name(const void *a, const void *b)                                  \
	{                                                                              \
		return name##_typed(a, b);                                             \
	}                                                                              \
	static int name##_typed(const __typeof__(type) *a, const __typeof__(type) *b)

/* These never return NULL. Running out of memory is the one failure that ends the process. */
__attribute__((noreturn)) void out_of_memory(void);
__attribute__((returns_nonnull)) void *must_have(void *allocation);
__attribute__((returns_nonnull)) void *must_malloc(size_t size);
__attribute__((returns_nonnull)) void *must_calloc(size_t count, size_t size);
/* For memory that will all be used at once, in no order. */
__attribute__((returns_nonnull)) void *must_calloc_dense(size_t size);
__attribute__((returns_nonnull)) char *must_strdup(const char *text);
__attribute__((returns_nonnull)) char *must_strndup(const char *text, size_t limit);
__attribute__((returns_nonnull)) PRINTF(1, 2) char *must_asprintf(const char *format, ...);
#define NEW(type) ((type *)must_calloc(1, sizeof(type)))

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* The rest of `text` after `prefix`, or NULL. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);
	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline bool ends_with(const char *text, const char *suffix)
{
	const size_t length = strlen(text), tail = strlen(suffix);
	return length >= tail && streq(text + length - tail, suffix);
}

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two)
{
	return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/* The empty statement keeps gcc from dropping a function or a loop that only prefetches. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

uint64_t monotonic_ns(void);
uint64_t realtime_ns(void);
