/* The table in which a kernel looks up the pointers that it loads. Each stream has a copy, which is rewritten in the
 * stream's order. So a kernel sees the objects as they were at its launch, however far ahead the host is.
 * Never call these under the lock. */
#pragma once

#include "checks/kernel/device.h"

/* Call it as the check starts. */
void object_table_start(void);

/* Returns the address of the stream's copy, which is up to date for its next launch; or that of an empty one. */
uint64_t object_table_for(struct device *device, struct stream *stream, void *handle);

/* Call it for a launch that may change the device's heap unseen. */
void object_table_distrust_heap(void);
