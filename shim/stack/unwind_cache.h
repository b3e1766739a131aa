/* The stack of a launch without unwinding, which costs more than the launch. Each thread remembers where on its stack
 * the return addresses of earlier launches lay. If those slots hold the same addresses now, it is the same stack. */
#pragma once

#include "arch/convention.h"
#include "stack/capture.h"

/* As stack_keep of stack_capture, from `entry` on, which is the program's own call. `clue` is anything that tends to
 * differ between stacks that share that call, such as the kernel. */
const struct raw_stack *unwind_cache_stack(const struct api_args *entry, const void *clue);
