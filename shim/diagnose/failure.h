/* A call that failed: what is known of it before the lock is taken, and the part of a finding that this gives. */
#pragma once

#include "process/call.h"
#include "report/finding.h"
#include "stack/capture.h"

struct failure {
    const struct call *call; /* null for a fault that we met ourselves */
    int code;                /* success, for a bug that CUDA does not report */

    /* Set by failure_capture. */
    struct raw_stack stack;
    const struct python_stack *python;

    /* Set by failure_ask_cuda. */
    const char *text;
    const char *driver_log;
    void *context;
    int runtime_version; /* if the driver is too old for it; else 0 */
};

/* Never call it under the lock. */
void failure_capture(struct failure *failure);

/* Asks CUDA what only a new finding needs. Never call it under the lock. */
void failure_ask_cuda(struct failure *failure);

/* A finding with the call, its arguments, the error and the GPU. Call it inside lock_run. */
struct finding failure_finding(const struct failure *failure, enum kind kind);

/* "cudaErrorInvalidValue (1), invalid argument" */
const char *failure_error_text(const struct finding *finding);
