/* The `overrun` and `use-after-free` findings. Never call these under the lock. */
#pragma once

#include "checks/memory/inspection.h"

/* Runs an inspection, whose `report` this sets, and reports what it finds. `call` is the one in progress, or null at
 * exit. */
struct inspection_result overruns_inspect(const struct call *call, struct inspection inspection);

/* The same, where it is only to check. */
void overruns_check(const struct call *call, enum inspection_depth depth);
