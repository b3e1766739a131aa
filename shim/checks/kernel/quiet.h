/* Loading a module waits for all work in its context, and that work can be waiting for the launch that needs the
 * module. So we load only once the context is idle, and hold other launches back meanwhile. */
#pragma once

#include "state/contexts.h"

/* Put these around a launch, once it has all that it needs. */
void quiet_begin_launch(void);
void quiet_end_launch(void);

bool quiet_is_now(const struct context *context);

/* One thread at a time calls these. The first returns null, or why the context did not become idle; call the second
 * all the same. */
const char *quiet_begin(struct context *context);
void quiet_end(void);
