/* Strict mode: a launch waits for its kernel, so that a fault has one suspect. */
#pragma once

#include "track/launch.h"

struct strict_call {
    const struct call *call;
    struct launch *launches;
    size_t count;
    int fault; /* the sticky code that a wait ran into */
    bool has_turn;
    int cancel_state;
};

/* Call these around a driver call that launches. The second takes its code, and returns the one to give the program. */
struct strict_call strict_before(const struct call *call, struct launch *launches, size_t count);
int strict_after(struct strict_call *strict, int code);
