/* The `leak` finding. A destructor may still try to free an allocation after its context has ended or CUDA has shut
 * down, so all leaks are reported last of all, at exit. */
#pragma once

#include "state/contexts.h"

/* Call it at each allocation. */
void leaks_arm(void);

/* Call it once `call` has ended the context, while the table still holds its allocations. */
void leaks_end_with(const struct call *call, const struct context *context);

/* Call it for each call of the program's that fails. An allocation that it tried to free is no leak. */
void leaks_note_failure(const struct call *call);
