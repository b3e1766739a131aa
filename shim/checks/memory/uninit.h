/* The `uninitialized` finding: a copy to the host of bytes that nothing wrote. Never call these under the lock. */
#pragma once

#include "diagnose/transfer.h"

/* Call it after the driver has accepted a copy from this allocation to the host. One that `is_queued` is checked later.
 */
void uninit_note_copy(const struct call *call, const struct transfer *transfer, const struct allocation *from,
                      bool is_queued);

/* Checks the queued copies that have finished. `call` is the one in progress, or null. */
void uninit_check_finished(const struct call *call);

/* Call it before the host memory in this range goes away. */
void uninit_forget(uintptr_t start, uintptr_t end);
