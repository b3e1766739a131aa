/* A launch, whichever of the driver's functions makes it. */
#pragma once

#include "api/cuda_abi.h"
#include "core/call.h"
#include "stack/capture.h"
#include "track/kernels.h"

enum { LAUNCHES_PER_CALL_MAX = 16 };

struct launch {
    void *handle; /* of the kernel, or of the executable graph */
    bool is_graph;
    bool is_copy; /* no launch, but other work on a stream: only `stream` is set */
    struct launch_shape shape;
    void *stream;

    /* launch_read leaves these null. */
    struct kernel *kernel;
    const struct raw_stack *site;
};

/* Reads the `index`th launch that a driver call asks for: only a launch on several devices has more than one.
 * False if there is none, or if its arguments point nowhere. */
bool launch_read(const struct call *call, size_t index, struct launch *launch);
