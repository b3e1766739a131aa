/* The checks that are on, and the chain of their handlers that each driver function passes through.
 * Call these under the lock. */
#pragma once

#include "checks/check.h"

/* Starts the checks, once. */
void chains_start_checks(void);

/* The handlers that watch the function, followed by `last`. The result lasts, and is null if there are none. */
op_handler *const *chains_get(const struct api_function *function, enum op_kind kind, op_handler *last);

/* Whether the glob matches the function's call, or its symbol. */
bool chains_glob_matches(const char *glob, const struct api_function *function);
