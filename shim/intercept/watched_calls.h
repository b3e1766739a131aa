/* The C library's functions that a watchpoint would disturb. A system call that meets a protected page fails, and a
 * fault whose signal is blocked ends the process. Only under `streamcheck` does a module reach them through us. */
#pragma once

#include "process/dynamic.h"

/* Call it for each module before its code runs. It can be repeated. */
void watched_calls_bind(const struct dynamic *dynamic);
