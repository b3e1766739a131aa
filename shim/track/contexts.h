/* The contexts that the program got, and the GPU of each. */
#pragma once

#include "core/call.h"
#include "report/finding.h"

/* The handler of the calls that write a context to their first argument. */
int contexts_on_create(struct call *call);

/* The calling thread's context, or null. Never call it under the lock. */
void *contexts_current(void);

/* Null for a context that is not known. The result lasts. */
const struct gpu *contexts_gpu(void *context);
