/* The shared arrays whose addresses a kernel stores in memory, as in a table of two buffers. The host does not know
 * where they lie, so the kernel itself compares a pointer that it loads with them. */
#pragma once

#include "checks/kernel/passes.h"

enum { STORED_ARRAYS_MAX = 4 };

struct stored_arrays {
    const struct ptx_root *roots[STORED_ARRAYS_MAX];
    size_t count;
};

/* There are none unless a pointer that lies inside one of them must have come from it. */
struct stored_arrays stored_arrays_of(struct pass *pass);
