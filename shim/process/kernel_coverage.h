/* How many launches were checked inside their kernels, and which were not. A forked child starts at 0. */
#pragma once

#include <stdatomic.h>

#include "util/base.h"

enum { BUSIEST_KERNELS = 8 };

struct unchecked_kernel {
    const char *kernel; /* its signature, or null */
    const char *reason;
    _Atomic uint64_t launches;
};

struct kernel_coverage {
    uint64_t checked, unchecked;
    struct unchecked_kernel busiest[BUSIEST_KERNELS]; /* those that have launches, and the most first */
};

void kernel_coverage_add_checked(uint64_t launches);

/* The lasting counter for a kernel and a reason, both of which must last. */
struct unchecked_kernel *kernel_coverage_counter(const char *kernel, const char *reason);

/* Call it under the lock. */
struct kernel_coverage kernel_coverage(void);

/* Puts it among the busiest, if it is one. It does not change the totals. */
void kernel_coverage_rank(struct kernel_coverage *coverage, const struct unchecked_kernel *unchecked);
