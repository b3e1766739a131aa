/* The lines of a module whose debug information libbacktrace cannot read: compressed by zstd, in the 64-bit format, or
 * split. Call these inside lock_run. */
#pragma once

#include "util/base.h"

struct debug_info;

/* As debug_file_of_module. It lasts, and is null if memory ran out. */
struct debug_info *debug_info_open(const char *source, const char *path);

enum { DEBUG_PLACES_MAX = 64 };

/* The texts are in scratch memory, and can be null. */
struct debug_places {
    struct debug_place {
        const char *function; /* mangled */
        const char *file;
        int line;
    } places[DEBUG_PLACES_MAX]; /* the line of the address, then those of the calls that it is inlined into */
    size_t count;
    const char *problem; /* why there are none, unless the code simply has no debug information */
};

void debug_info_find(const struct debug_info *info, uint64_t offset, struct debug_places *found);
