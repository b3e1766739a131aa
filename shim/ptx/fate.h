/* What becomes of a value that a thread loads. Correct kernels load bytes that nothing wrote, and then drop them or
 * only move them along with others. */
#pragma once

#include "ptx/origins.h"
#include "ptx/users.h"

enum { ESCAPES_MAX = 6 };

/* A place after the load at which the value is dropped. */
struct escape {
    struct ptx_instruction *instruction;
    const struct ptx_operand *condition; /* a predicate; or null if the instruction overwrites the value */
    bool if_true;
};

struct fate {
    enum { FATE_DROPPED, FATE_MAY_COUNT, FATE_COUNTS } kind;
    bool is_moved;       /* it is stored as it is */
    bool needs_each_bit; /* arithmetic takes it as a whole */

    /* One that may count does so if the thread comes to `use` and meets no escape. */
    struct ptx_instruction *use;
    bool is_guard;    /* of `use`, which then need not run */
    bool accumulates; /* the next run of the load does not replace it */
    struct escape escapes[ESCAPES_MAX];
    size_t escape_count;
};

struct fate_question {
    const struct ptx_users *users;
    struct ptx_origins *origins;
    bool is_kernel, is_unoptimized;

    /* Kernels do so far more often with shared memory, so there only what is proved counts. */
    bool is_shared;
};

struct fate fate_of(const struct fate_question *question, struct ptx_instruction *load, struct ptx_register *result);
