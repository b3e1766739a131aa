/* Launches twins in place of the program's kernels. Never call these under the lock. */
#pragma once

#include "checks/kernel/checked_launch.h"
#include "checks/op.h"

int launches_on_kernels(struct op *op);

/* False if it is too long ago. */
bool launches_find(uint32_t number, struct checked_launch *found);
