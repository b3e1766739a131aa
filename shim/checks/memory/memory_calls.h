/* The handlers through which CHECKS sees allocations, frees, waits and launches. */
#pragma once

#include "process/call.h"

int memory_calls_on_context(struct call *call);
int memory_calls_on_allocate(struct call *call);
int memory_calls_on_free(struct call *call);
int memory_calls_on_free_host(struct call *call);
int memory_calls_on_launch(struct call *call);
int memory_calls_on_peer_change(struct call *call);

/* The variant is an inspection_depth. */
int memory_calls_on_sync(struct call *call);

/* For any other call that can run out of device memory. */
int memory_calls_on_demand(struct call *call);

/* For the calls that tell how much memory is free, or that trim or end a pool. */
int memory_calls_on_accounting(struct call *call);
