/* Kernels, by name. Handles are reused once a module is unloaded, and cannot be named after a fault. */
#pragma once

#include <stdatomic.h>

#include "core/base.h"

struct kernel {
    bool selected;       /* by KERNELS, or by its absence */
    bool communicates;   /* it waits for its peers, or for the host */
    atomic_bool gave_up; /* a wait for it ran into SYNC_LIMIT */
    char signature[];    /* empty if the driver gives no name */
};

/* The kernel behind a CUfunction or a CUkernel. The result lasts. Null if the handle points nowhere or memory ran
 * out. Never call it under the lock. */
struct kernel *kernels_get(void *handle);

/* Null where the kernel or its name is not known. */
static inline const char *kernel_signature(const struct kernel *kernel) {
    return kernel && kernel->signature[0] ? kernel->signature : NULL;
}
