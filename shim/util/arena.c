#include "util/arena.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/hash.h"

/* The fuzzers make it 0, so that ASan sees the end of each piece. */
#ifndef LARGEST_CHUNK
#define LARGEST_CHUNK (1 << 20)
#endif

enum { FIRST_CHUNK = 1 << 10, ARENA_BYTES_MAX = 1 << 30, ALIGNMENT = 16 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t used, size;
    _Alignas(ALIGNMENT) char bytes[];
};

const char *arena_try(struct arena *arena, void (*work)(void *), void *data) {
    jmp_buf escape;
    jmp_buf *outer = arena->escape;
    arena->escape = &escape;
    arena->failure = NULL;
    if (setjmp(escape) == 0) work(data);
    arena->escape = outer;
    return arena->failure;
}

void arena_fail(struct arena *arena, const char *reason) {
    arena->failure = reason;
    longjmp(*arena->escape, 1);
}

void arena_free(struct arena *arena) {
    for (struct arena_chunk *chunk; (chunk = arena->chunks); free(chunk)) arena->chunks = chunk->next;
    arena->bytes = 0;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size) {
    if (__builtin_mul_overflow(count, size, &size) || size > ARENA_BYTES_MAX) arena_fail(arena, ARENA_NO_MEMORY);
    size = rounded_up(size, ALIGNMENT);
    struct arena_chunk *chunk = arena->chunks;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t room = max_u64(size, min_u64(FIRST_CHUNK + arena->bytes, LARGEST_CHUNK));
        chunk = arena->bytes + room <= ARENA_BYTES_MAX ? calloc(1, sizeof *chunk + room) : NULL;
        if (!chunk) arena_fail(arena, ARENA_NO_MEMORY);
        *chunk = (struct arena_chunk){arena->chunks, 0, room};
        arena->chunks = chunk;
        arena->bytes += room;
    }
    return &chunk->bytes[(chunk->used += size) - size];
}

/* The capacity is the next power of two. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size) {
    if (count & (count - 1)) return items;
    void *larger = arena_alloc(arena, count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

char *arena_copy_text(struct arena *arena, const char *chars, size_t length) {
    return memcpy(arena_alloc(arena, 1, length + 1), chars, length);
}

void arena_vadd(struct arena *arena, struct arena_text *text, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    size_t room = text->capacity - text->length;
    size_t length = (size_t)vsnprintf(room ? text->chars + text->length : NULL, room, format, again);
    va_end(again);
    if (length >= room) {
        text->capacity = 2 * text->length + length + 1;
        text->chars = memcpy(arena_alloc(arena, 1, text->capacity), arena_chars(text), text->length);
        vsnprintf(text->chars + text->length, length + 1, format, args);
    }
    text->length += length;
}

void arena_add(struct arena *arena, struct arena_text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    arena_vadd(arena, text, format, args);
    va_end(args);
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    struct arena_text text = {0};
    va_list args;
    va_start(args, format);
    arena_vadd(arena, &text, format, args);
    va_end(args);
    return text.chars;
}

struct arena_entry {
    const char *key;
    void *value;
};

static struct arena_entry *entry_for(const struct arena_map *map, const char *key, size_t length) {
    for (size_t at = hash_mix(0, hash_bytes(HASH_START, key, length));; at++) {
        struct arena_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key || (strncmp(entry->key, key, length) == 0 && !entry->key[length])) return entry;
    }
}

void *arena_map_get(const struct arena_map *map, const char *key, size_t length) {
    return map->count ? entry_for(map, key, length)->value : NULL;
}

void arena_map_put(struct arena *arena, struct arena_map *map, const char *key, void *value) {
    if (2 * map->count >= map->capacity) {
        struct arena_map old = *map;
        size_t capacity = max_u64(2 * old.capacity, 16);
        *map = (struct arena_map){arena_alloc(arena, capacity, sizeof *map->entries), old.count, capacity};
        for (size_t i = 0; i < old.capacity; i++) {
            struct arena_entry entry = old.entries[i];
            if (entry.key) *entry_for(map, entry.key, strlen(entry.key)) = entry;
        }
    }
    struct arena_entry *entry = entry_for(map, key, strlen(key));
    map->count += !entry->key;
    *entry = (struct arena_entry){key, value};
}
