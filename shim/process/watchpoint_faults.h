/* Tells of the accesses that meet a watchpoint, and lets them go ahead. */
#pragma once

#include "util/base.h"

struct host_touch {
    uintptr_t start, end;
    bool writes, frees;
    uintptr_t instruction; /* that faulted, or 0 */
    const char *function;  /* of the C library, if that has touched them; else null */
    uint64_t began;        /* that call, by history_clock */
};

/* It runs on a large stack with all signals blocked. */
typedef void touch_handler(const struct host_touch *touch);

/* Call it before a watchpoint is added. False if a fault would not reach us. */
bool watchpoint_faults_listen(touch_handler *handler);

/* The handler gets it from the first byte that is watched, if there is one. */
void watchpoint_faults_tell(struct host_touch touch);

/* How many pages were spared since the last call. */
uint64_t watchpoint_faults_take_losses(void);
