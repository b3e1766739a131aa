/* Memory for one piece of work, which is all freed at once. Work that fails leaves by a jump, so nothing inside
 * arena_try checks a result. Zeroed, it is empty. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "util/base.h"

#define ARENA_NO_MEMORY "there was too little memory"

struct arena {
    struct arena_chunk *chunks;
    size_t bytes;
    jmp_buf *escape;
    const char *failure;
};

/* Returns null, or the reason that arena_fail was given. */
const char *arena_try(struct arena *arena, void (*work)(void *), void *data);

/* `reason` must last. */
_Noreturn void arena_fail(struct arena *arena, const char *reason);

void arena_free(struct arena *arena);

/* Zeroed memory. Call this and the rest inside arena_try. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

#define ARENA_COPY(arena, type, ...) \
    ((type *)memcpy(arena_alloc(arena, 1, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

/* Makes room for one more item in an array that only this has grown, and returns the array. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Adds a zeroed item to such an array, and gives its address. */
#define ARENA_PUSH(arena, items, count) \
    ((items) = arena_grow(arena, (void *)(items), count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

char *arena_copy_text(struct arena *arena, const char *chars, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Zeroed, it is empty. */
struct arena_text {
    char *chars; /* null while empty, else terminated */
    size_t length, capacity;
};

void arena_add(struct arena *arena, struct arena_text *text, const char *format, ...) PRINTF_LIKE(3, 4);
void arena_vadd(struct arena *arena, struct arena_text *text, const char *format, va_list args) PRINTF_LIKE(3, 0);

static inline const char *arena_chars(const struct arena_text *text) { return text->chars ? text->chars : ""; }

/* A map from texts to pointers. Zeroed, it is empty. */
struct arena_map {
    struct arena_entry *entries;
    size_t count, capacity;
};

/* Null if the key is absent. */
void *arena_map_get(const struct arena_map *map, const char *key, size_t length);

/* Adds or replaces. The key must last as long as the arena. */
void arena_map_put(struct arena *arena, struct arena_map *map, const char *key, void *value);
