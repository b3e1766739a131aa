/* The handlers that keep the table of allocations. */
#pragma once

#include "state/allocations.h"

/* The variant is the allocation's kind. */
int allocation_calls_on_allocate(struct call *call);

int allocation_calls_on_free(struct call *call);
int allocation_calls_on_unmap(struct call *call);

/* The parts of those, for a handler that makes the real call in its own way. `made` comes with its site. */
int allocation_calls_allocate(struct call *call, struct allocation *made);
unsigned allocation_calls_pooling(struct site site);
struct release allocation_calls_release(const struct call *call);
int allocation_calls_free_by(struct call *call, call_handler *free_it);

/* Call it once `call` has ended the context. */
void allocation_calls_end_with(const struct call *call, const struct context *context);

/* Sets the range, the GPU and `on_host` to what the driver says of the address. False if it knows no memory there.
 * Never call it under the lock. */
bool allocation_calls_ask_driver(uintptr_t address, struct allocation *allocation);
