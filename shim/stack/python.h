/* Python stacks. Names are copied when a stack is first seen, since its code may be gone by the time of a finding. */
#pragma once

#include "util/base.h"

enum python_origin { PYTHON_USER, PYTHON_PACKAGE, PYTHON_FRAMEWORK };

struct python_frame {
    const char *function;
    int line; /* 0 if it is not known */
    enum python_origin origin;
    char file[];
};

struct python_stack {
    size_t count;                        /* 0 for a thread that runs no Python code */
    const struct python_frame *frames[]; /* innermost first */
};

/* The calling thread's stack. It lasts, and is shared between equal stacks. Null if the process has no Python, or
 * there is no room. Never call it under the lock. */
const struct python_stack *python_capture(void);

enum python_origin python_origin_of(const char *file, const char *function);

/* The index of the innermost frame that is most like the user's own. */
size_t python_user_frame(const struct python_stack *stack);

/* The index from which on all frames are pytest's, or only started it. The count if there are none. */
size_t python_runner_frame(const struct python_stack *stack);

/* The frame's file from its package's folder on, as in "torch/nn/functional.py". Null if it is in no package. */
const char *python_path_in_package(const struct python_frame *frame);

static inline bool python_has_frames(const struct python_stack *stack) { return stack && stack->count > 0; }
