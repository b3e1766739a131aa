/* Cuts a stack down to the user's code. Call these inside lock_run. */
#pragma once

#include "stack/frames.h"

/* Drops the frames inside the user's line (the runtime, its headers, nvcc's launch stubs, NVIDIA's libraries) and
 * those outside main. `kernel` is the signature of the kernel being launched, or null. */
struct stack stack_trim(struct stack stack, const char *kernel);

/* Drops the innermost frames as long as they are the C library's, such as memcpy's. */
struct stack stack_without_c_library(struct stack stack);

/* Adds the Python stack that python_capture gave along with these frames. */
struct stack stack_with_python(struct stack stack, const struct python_stack *python);

/* The signature of the kernel that nvcc's stub on this stack launches, or null. */
const char *stack_stub_kernel(struct stack stack);
