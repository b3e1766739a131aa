/* The stacks of launches: each is kept once, for good, within one budget. Call these under the lock. */
#pragma once

#include "util/base.h"

/* What was kept under this hash of its contents, or null. */
const void *depot_find(uint64_t key);

/* Zeroed memory to keep under `key`. Null, and a gap in the coverage, once the budget is spent. */
void *depot_add(uint64_t key, size_t size);
