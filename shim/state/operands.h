/* What a library's call in progress is documented to read and write, for its kernels that cannot be looked into. */
#pragma once

#include "util/base.h"

/* The addresses of their first bytes. */
struct operands {
    uintptr_t output, inputs[2];
};

/* Of this thread's call; or null. The first launch takes them. */
extern THREAD_LOCAL const struct operands *operands_of_call;
