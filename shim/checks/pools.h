/* The frameworks' caching allocators, which hide the edges of their pieces from us, and NO_POOLS. */
#pragma once

#include "stack/capture.h"

/* Whether an allocation from there feeds a pool. If so, the coverage says what that hides. */
bool pools_note_allocation(const struct raw_stack *stack);
