/* From addresses to functions, files and lines. Call these inside lock_run. */
#pragma once

#include "stack/capture.h"
#include "stack/frames.h"

/* Every frame, inlined ones too, for the innermost `depth` addresses. A null or stale `raw` gives no frames. */
struct stack stack_symbolize(const struct raw_stack *raw, size_t depth);

/* The signature of the function that starts at this address, or null. */
const char *stack_function_at(uintptr_t address);
