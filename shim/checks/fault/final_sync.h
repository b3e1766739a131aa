/* A fault that the program never waits for would be lost with its context. So we wait, at exit and before a context
 * ends, for the work that is unfinished then, but only for a second, or for SYNC_LIMIT if that is set. */
#pragma once

#include "state/contexts.h"

/* In seconds. */
double final_sync_time_limit(void);

/* Call it after each launch. */
void final_sync_arm(void);

/* The handler of cuDevicePrimaryCtxRetain, which each runtime calls once it has started. */
int final_sync_on_retain(struct call *call);

/* For the ways out that run no exit handlers. */
void final_sync_before_quick_exit(void);

void final_sync_before_exec(void);
void final_sync_after_failed_exec(void);

/* Call it before `call` ends the context. Its limit counts from `start` (see seconds_now). */
void final_sync_before_end(const struct call *call, struct context *context, double start);
