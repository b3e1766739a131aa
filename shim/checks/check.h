/* What a check is. Each has a row in checks.def, and knows no other; docs/writing-a-check.md walks through one.
 * Whatever it leaves null costs nothing, and so does a check that is off. */
#pragma once

#include "checks/op.h"
#include "diagnose/diagnosers.h"
#include "state/extensions.h"
#include "state/needs.h"
#include "state/notices.h"

/* A glob for driver calls that are no operation, in each of their versions, or for one version's symbol. */
struct call_row {
    char call[56];
    op_handler *handler;
};

/* The calls that are no operation, and can run out of the GPU's memory. */
#define CALLS_THAT_CREATE "cu@(@(Mem|Array?(3D)|MipmappedArray)Create|CtxSetLimit)"
#define CALLS_THAT_SET_UP "cu@(@(Module|Kernel)GetFunction|StreamCreate*)"

/* A handler that several checks share runs once. */
struct check {
    /* Runs once, under the lock, before the first CUDA call. It sets `needs`, reserves extensions, and returns whether
     * the check is on. It is not called for a value of CHECKS that was not asked for. */
    bool (*start)(void);
    op_handler *on[OP_COUNT];
    const struct call_row *calls; /* up to one without a handler; the first that matches counts */
    notice_handler *notify[NOTICE_COUNT];
    const struct diagnoser *diagnoser;
};

#define CHECK(id, name, ...) extern const struct check name##_check;
#include "checks.def"
