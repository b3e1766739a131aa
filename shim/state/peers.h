/* Which GPUs have been let into each other's memory. */
#pragma once

#include "state/allocations.h"

/* The variants of the handler. */
enum peer_change { PEER_ENABLED, PEER_DISABLED, PEER_POOL_SHARED };

int peers_on_change(struct call *call);

/* Whether the allocation is known to lie on another GPU, which this one cannot reach. */
bool peers_shut_out(const struct gpu *gpu, const struct allocation *allocation);

struct context;

/* Whether any launch on that GPU could write to this context's allocations. */
bool peers_can_reach(const struct gpu *from, const struct context *to);
