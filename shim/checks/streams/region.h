/* Bytes in rows and layers, as a pitched copy touches them. */
#pragma once

#include "util/base.h"

struct region {
    uintptr_t start, end;   /* of them all */
    uint64_t width, pitch;  /* of a row; 0 if there are no gaps */
    uint64_t height, slice; /* of a layer */
};

/* Rows that overlap count as one. Layers that do are left out, but for the first. */
struct region region_of(uintptr_t start, uint64_t width, uint64_t pitch, uint64_t height, uint64_t slice,
                        uint64_t depth);

/* The first of its bytes from this address on, or UINTPTR_MAX. `run` gets how many follow without a gap, with that one.
 */
uintptr_t region_next(const struct region *region, uintptr_t from, uint64_t *run);
