/* The source of a stack's user line. */
#pragma once

#include "stack/frames.h"

/* Sets `source` and `source_is_newer`. Call it inside lock_run. */
void source_attach(struct stack *stack);
