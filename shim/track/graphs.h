/* In strict mode, the kernels of each executable graph. They are read when it is made, since nothing can be read
 * after a fault. */
#pragma once

#include "track/launch.h"

struct graph_kernel {
    void *node;
    struct kernel *kernel;
    struct launch_shape shape;
    const struct raw_stack *site; /* or null */
};

struct graph {
    struct graph_kernel *kernels;
    size_t count, capacity;
    bool has_other_work; /* something that is not listed could fault too: a copy, a conditional body */
    bool gave_up;        /* a wait for it ran into SYNC_LIMIT */
};

int graphs_on_instantiate(struct call *call);
int graphs_on_update(struct call *call);
int graphs_on_set_node(struct call *call);
int graphs_on_destroy(struct call *call);

/* Null if the handle is not known. Hold the lock for as long as you use the result. */
struct graph *graphs_get(void *handle);
