/* Lets a thread run the one instruction at which it has faulted, and then get SIGTRAP. These are for the handlers of
 * the two signals, and take effect as those return. */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "util/base.h"

bool step_is_possible(const ucontext_t *context);

/* Only if it is possible. False if the thread was in a step already, so that no further trap is due. */
bool step_begin(ucontext_t *context);

/* Whether this SIGTRAP is a step's. If so, the thread goes on as usual. */
bool step_end(const siginfo_t *info, ucontext_t *context);

/* For any other of those signals. Where a step takes the thread out of the program's code, this ends it and gives the
 * context as the program would have had it. True if it did, so that the trap does not come. */
bool step_call_off(ucontext_t *context);
