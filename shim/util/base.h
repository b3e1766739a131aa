/* Small things that every part uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define CUDACHECK_VERSION "0.1.0"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define EXPORTED __attribute__((visibility("default")))
#define ALWAYS_INLINE __attribute__((always_inline)) inline
#define FLATTEN __attribute__((flatten)) /* inlines all that it calls, but for the next two */
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((noinline, cold)) /* keeps its code out of the caches that the usual path needs */
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0) /* the same for a branch */
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HOT __attribute__((hot)) /* puts the path of each call and launch on few pages */
#define UNUSED __attribute__((unused))
#define ON_LOAD __attribute__((constructor))

/* A preloaded library's variables are in the static TLS block: reaching them takes no call and no allocation. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* For our own globs, which are well formed: *, ?, [!a-z], @(a|b), ?(a|b), a final !(a|b) and a backslash, as in the
 * shell. A null text matches none. It allocates nothing. */
bool glob_matches(const char *glob, const char *text); /* glob.c */

static inline const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t max_u64(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* `unit` is a power of two. */
static inline uint64_t rounded_up(uint64_t value, uint64_t unit) { return (value + unit - 1) & -unit; }

enum { CACHE_LINE = 64 };

static inline void prefetch(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE) __builtin_prefetch((const char *)start + at, 0, 2);
}

static inline void sleep_for(double seconds) {
    nanosleep(&(struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)}, NULL);
}

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
