/* A fault that the program never waits for would be lost with its context. So we wait, at exit and before a context
 * ends, for the work that is unfinished then, but for no longer than SYNC_LIMIT. */
#pragma once

#include "core/call.h"

/* Call it after each launch. */
void last_look_arm(void);

/* The handler of cuDevicePrimaryCtxRetain, which each runtime calls once it has started. */
int last_look_on_retain(struct call *call);

/* For the ways out that run no exit handlers. */
void last_look_before_quick_exit(void);

/* The variants of the handler of the calls that can end a context. */
enum context_end { ENDS_BY_HANDLE, ENDS_BY_DETACH, ENDS_GREEN, ENDS_BY_RESET, ENDS_BY_RELEASE };

int last_look_on_context_end(struct call *call);
