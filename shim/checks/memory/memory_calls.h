/* The handlers that the checks of this folder share: those of the calls that get device memory or count it. */
#pragma once

#include "checks/check.h"

int memory_calls_on_context(struct op *op);
void memory_calls_on_context_ended(const struct notice *notice);
int memory_calls_on_allocate(struct op *op);

/* For any other call that can run out of device memory. */
int memory_calls_on_demand(struct op *op);

/* For the calls that tell how much memory is free, or that trim or end a pool. */
int memory_calls_on_accounting(struct op *op);
