/* What sync mode does about a launch: KERNELS picks the kernels, and some cannot be waited for. */
#pragma once

#include "state/launch.h"

/* A graph's is the last of these that any of its kernels has. */
enum launch_plan {
    PLAN_LET_RUN,
    PLAN_WAIT,
    PLAN_KEEP_CLEAR, /* it may not end until the program goes on, so nothing behind it can be waited for */
};

/* Call it as the check starts. */
void plan_start(void);

enum launch_plan plan_for(const struct launch *launch);

/* The launch's kernel or graph is not waited for again. Call it under the lock. */
void plan_give_up(const struct launch *launch);

/* Call it for each new executable graph. */
void plan_note_graph(void *handle);
