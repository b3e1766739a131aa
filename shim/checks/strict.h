/* Strict mode: a launch waits for its kernel, so that a fault has one suspect. */
#pragma once

#include "core/call.h"

/* Makes a driver call that launches, and returns its code. `fault` gets the sticky code that the wait ran into. */
int strict_launch(struct call *call, int *fault);
