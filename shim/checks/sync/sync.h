/* Sync mode: a launch waits for its kernel, so that a fault has one suspect. */
#pragma once

#include "state/launch.h"

struct sync_call {
    const struct call *call;
    struct launch *launches;
    size_t count;
    int fault; /* the sticky code that a wait ran into */
    bool has_launch_lock;
    int cancel_state;
};

/* Call these around a driver call that launches. The second takes its code, and returns the one to give the program. */
struct sync_call sync_before(const struct call *call, struct launch *launches, size_t count);
int sync_after(struct sync_call *sync, int code);
