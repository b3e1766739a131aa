/* A fault that the program never waits for would be lost with its context. So we wait, at exit and before a context
 * ends, for the work that is unfinished then, but only for a second, or for SYNC_LIMIT if that is set. */
#pragma once

#include "track/contexts.h"

/* In seconds. */
double last_look_time_limit(void);

/* Call it after each launch. */
void last_look_arm(void);

/* The handler of cuDevicePrimaryCtxRetain, which each runtime calls once it has started. */
int last_look_on_retain(struct call *call);

/* For the ways out that run no exit handlers. */
void last_look_before_quick_exit(void);

void last_look_before_exec(void);
void last_look_after_failed_exec(void);

/* Call it before `call` ends the context. Its limit counts from `start` (see seconds_now). */
void last_look_before_end(const struct call *call, struct context *context, double start);
