/* The end of a context, and of all that goes with it. */
#pragma once

#include "process/call.h"

/* The variants of the handler of the calls that can end a context. */
enum context_end { ENDS_BY_HANDLE, ENDS_BY_DETACH, ENDS_GREEN, ENDS_BY_RESET, ENDS_BY_RELEASE };

int context_ends_on_end(struct call *call);
