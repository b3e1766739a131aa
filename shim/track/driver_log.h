/* The driver's own explanations (12.9 and later), gathered for the call that this thread is in. */
#pragma once

#include "core/call.h"

/* The handler of cuInit: it starts listening. */
int driver_log_on_init(struct call *call);

size_t driver_log_length(void);

/* Drops what came after the log had this length. */
void driver_log_rewind(size_t length);

/* The lines, each ending in a line break, or null if there are none. */
const char *driver_log_lines(void);
