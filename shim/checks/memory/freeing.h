/* Frees device allocations into their quarantine. Never call it under the lock. */
#pragma once

#include "process/call.h"

/* Makes a call of cuMemFree or cuMemFreeAsync, for any pointer. An inspection gives the memory back, so run one next.
 */
int freeing_free(struct call *call);
