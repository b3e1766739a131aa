/* The driver's own explanations (12.9 and later), gathered for the call that this thread is in. */
#pragma once

#include "core/base.h"

/* Call it once, when CUDA has started. */
void driver_log_listen(void);

extern THREAD_LOCAL size_t driver_log_used;

static inline size_t driver_log_length(void) { return driver_log_used; }

/* Drops what came after the log had this length. */
static inline void driver_log_rewind(size_t length) { driver_log_used = length; }

/* The lines, each ending in a line break, or null if there are none. */
const char *driver_log_lines(void);
