/* Picks the twin that runs in a kernel's place, and has it made at the kernel's first launch. Never call these under
 * the lock. */
#pragma once

#include "checks/kernel/twin.h"
#include "process/kernel_coverage.h"
#include "state/modules.h"

/* The last has no tests for races; see repeats.h. */
enum twin_use { USE_LAUNCH, USE_GRAPH, USE_REPEAT, TWIN_USES };

struct wish {
    void *handle; /* a CUfunction or a CUkernel */
    struct kernel *kernel;
    struct context *context; /* that owns its memory */
    struct launch_shape shape;
    enum twin_use use;
    bool is_cooperative;
};

/* One of the two is set. */
struct pick {
    struct twin *twin;
    struct unchecked_kernel *unchecked;
    struct block_room room; /* of a twin that needs one, but for its slots */
};

struct pick targets_pick(const struct wish *wish);

/* For a launch that goes unchecked for a reason that must last. */
struct pick targets_refuse(const struct kernel *kernel, const char *reason);

/* Call the first before a module is unloaded, and the second after it. */
void targets_withdraw(const struct module_code *code);
void targets_free(const struct module_code *code);

void targets_end_with(const struct context *context);
