/* The wrapper's own messages and exit statuses. */
#pragma once

#include "util/base.h"

enum {
    STATUS_UNCHECKED = 67,
    STATUS_WRAPPER_FAILED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALED = 128, /* plus the signal's number */
};

/* One line on stderr: "cudacheck: ...". */
void say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns `memory`, or fails if it is null. */
void *must(void *memory);

/* Says why cudacheck cannot go on, and exits with 125. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
