/* The kernel and the shape that the driver refused. The runtime's own arguments do not say which kernel the driver was
 * given, and what it passed is gone by the time its call returns. */
#pragma once

#include "api/cuda_abi.h"
#include "process/call.h"

struct refusal {
    void *kernel;              /* a CUfunction or a CUkernel */
    struct launch_shape shape; /* only `shared_bytes`, if a limit was to be raised */
    void *stream;              /* resolved; null if there is none */
    enum { REFUSED_LAUNCH, REFUSED_NODE, REFUSED_LIMIT } what;
    uint32_t cluster[3]; /* from the launch's attributes, or zeros */
    bool lacks_arguments, has_arguments_twice;
};

struct launch;

/* These tell the outermost call. What they note lasts until this thread's next refusal. */
COLD void refusals_note_launch(struct call *call, const struct launch *launch);

/* For a call that failed to add or set a kernel node. */
COLD void refusals_note_node(struct call *call);

/* The handler of the calls that set a kernel's attribute. The variant is the index of the kernel's argument. */
int refusals_on_set_attribute(struct call *call);
