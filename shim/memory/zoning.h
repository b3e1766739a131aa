/* Allocates device blocks with their red zones or guards. Never call it under the lock. */
#pragma once

#include "memory/watch.h"

#define SOME_BLOCKS "overruns of some blocks"

/* Makes the call, which allocates a plain, pitched or stream-ordered block, and returns its code. `block` has the kind
 * and the site, and gets the rest. If it has no start after a success, nothing was done: make the call as it is.
 * `stream` is null but for a stream-ordered block. */
int zoning_allocate(struct call *call, struct watch *watch, void *stream, bool wants_guard, struct block *block);

/* For uninit. zoning_allocate does this itself. */
void zoning_fill_unwritten(const struct call *call, struct watch *watch, const struct block *block, void *stream);

/* The handler of cuMemPoolCreate. Zones could make a pool with a size limit run out. */
int zoning_on_pool_create(struct call *call);
