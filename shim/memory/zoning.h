/* Allocates device blocks with their red zones or guards. Never call it under the lock. */
#pragma once

#include "memory/watch.h"

/* Makes the call, which allocates a plain, pitched or stream-ordered block, and returns its code. `block` has the kind
 * and the site, and gets the rest. If it has no start after a success, nothing was done: make the call as it is.
 * `stream` is null but for a stream-ordered block. */
int zoning_allocate(struct call *call, struct watch *watch, void *stream, bool wants_guard, struct block *block);
