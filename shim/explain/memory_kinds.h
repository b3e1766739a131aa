/* What each kind of block is called, and what frees it. */
#pragma once

#include "track/blocks.h"

struct memory_kind {
    const char *name; /* in reports */
    const char *words;
    const char *verb;                       /* for how the program got it, or null */
    const char *runtime_free, *driver_free; /* the first is null where the runtime has none */
    const char *freed_by;                   /* a glob of all the calls that can free it */
};

extern const struct memory_kind memory_kinds[BLOCK_KINDS];
