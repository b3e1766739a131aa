/* Whether a sticky error stands. A fault ruins its context, and every later call returns it again. */
#pragma once

#include "util/base.h"

/* Call it under the lock as a fault is reported. Returns how many have been. */
uint64_t sticky_note_fault(void);

/* Call it when a context may have been destroyed. */
void sticky_note_reset(void);

/* Whether a fault was reported and no kernel has run in a new context since. */
bool sticky_is_standing(void);
