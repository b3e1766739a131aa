/* Allocates device memory with red zones or guards. Never call it under the lock. */
#pragma once

#include "checks/memory/zone_table.h"
#include "checks/op.h"

/* Makes the call, which asks for a plain, pitched or stream-ordered allocation, and returns its code. `allocation` has
 * the kind and the site, and gets the rest. If it has no start after a success, nothing was done: make the call as it
 * is. `stream` is null but for a stream-ordered allocation. */
int redzones_allocate(struct call *call, struct zone_table *table, void *stream, bool wants_guard,
                      struct allocation *allocation);

/* For uninit. redzones_allocate does this itself. */
void redzones_fill_unwritten(const struct call *call, struct zone_table *table, const struct allocation *allocation,
                             void *stream);

/* The handler of cuMemPoolCreate. Zones could make a pool with a size limit run out. */
int redzones_on_pool_create(struct op *op);
