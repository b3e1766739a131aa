/* The driver's own explanations (12.9 and later), gathered for the call that this thread is in. */
#pragma once

#include "process/this_thread.h"

/* Call it once, when CUDA has started. */
void driver_log_listen(void);

static inline size_t driver_log_length(void) { return this_thread.log_length; }

/* Drops what came after the log had this length. */
static inline void driver_log_rewind(size_t length) { this_thread.log_length = length; }

/* The distinct lines, each ending in a line break, or null if there are none. */
const char *driver_log_lines(void);
