/* Turns a driver call into an operation, and runs that through its hook's chain. */
#pragma once

#include "checks/op.h"

/* The forms of a hook, besides enum free_kind, enum transfer_form and enum sync_scope. */
enum { MODULE_FROM_MEMORY, MODULE_FROM_FILE, SYNC_IS_QUERY = 0x10 };

/* For a hook that has a chain. */
call_handler *operations_handler(const struct hook *hook);

/* The end of each chain: state/ makes the real call, and the operation gets its results. */
int operations_track(struct op *op);
