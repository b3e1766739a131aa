/* Allocations that end against an unmapped page, made with the virtual memory functions. Never call these under the
 * lock. */
#pragma once

#include "checks/memory/padded.h"

/* Maps memory for an allocation whose size, kind and GPU are set, and sets its place. False if that cannot be done. */
bool guards_map(struct padded *padded);

/* Its addresses stay reserved for a while, so that a use after the free faults. */
void guards_unmap(const struct padded *padded);

/* The driver's peer access does not cover these allocations. Call this when it has changed. */
void guards_follow_peers(void);
