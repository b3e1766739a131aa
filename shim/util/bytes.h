/* A range of bytes that come from outside. Every read is checked against its size, and needs no alignment. */
#pragma once

#include "util/base.h"

struct bytes {
    const uint8_t *start; /* null for a range that does not exist */
    size_t size;
};

/* Maps a regular file. Returns 0, or an errno with nothing to unmap. */
int bytes_map(struct bytes *bytes, const char *path);
void bytes_unmap(struct bytes bytes);

static inline struct bytes bytes_part(struct bytes whole, uint64_t offset, uint64_t size) {
    bool fits = whole.start && offset <= whole.size && size <= whole.size - offset;
    return fits ? (struct bytes){whole.start + offset, size} : (struct bytes){0};
}

static inline struct bytes bytes_from(struct bytes whole, uint64_t offset) {
    return bytes_part(whole, offset, whole.size - offset);
}

/* A little-endian number of at most 8 bytes, or 0 if it lies outside. */
static inline uint64_t bytes_number(struct bytes whole, uint64_t offset, size_t width) {
    struct bytes part = bytes_part(whole, offset, width);
    uint64_t number = 0;
    if (part.start) memcpy(&number, part.start, width);
    return number;
}

/* Null unless a NUL ends it inside the range. */
static inline const char *bytes_text(struct bytes whole, uint64_t offset) {
    struct bytes rest = bytes_from(whole, offset);
    return rest.start && memchr(rest.start, '\0', rest.size) ? (const char *)rest.start : NULL;
}
