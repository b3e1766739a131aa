/* An optimizer turns a function's last call into a jump, and the function then has no frame: the user's line is
 * missing from the stack. This finds such jumps in the code. */
#pragma once

#include "process/module.h"

enum { TAIL_CALLS_MAX = 3 };

struct tail_calls {
    uintptr_t jumps[TAIL_CALLS_MAX]; /* outermost first */
    size_t count;
};

/* The jumps that led from the call whose last byte is at `call` to the function that holds `inner`, or to a CUDA
 * function if `inner` is 0. None unless the call is direct and there is exactly one way. Call it inside
 * lock_run. */
struct tail_calls tail_calls_find(uintptr_t call, uintptr_t inner);

/* The module that made a CUDA call which returns to this address. False if that is not known, as after a call through
 * a pointer, whose target may have been another module's function. */
bool tail_calls_module(uintptr_t returns_to, struct module *module);
