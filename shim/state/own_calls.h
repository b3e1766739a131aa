/* What our own calls on the program's streams need in order to do no harm. Never call these under the lock. */
#pragma once

#include "state/contexts.h"

struct own_calls {
    int capture_mode;
    bool pushed;
};

/* Between these two no capture begins, no stream or context starts to end, and captures in global mode tolerate this
 * thread's calls. A call on a stream that is itself being captured would still break it.
 *
 * `context` is current meanwhile, unless it is null. If it cannot be, this returns false; leave all the same. */
bool own_calls_enter(struct own_calls *calls, const struct context *context);
void own_calls_leave(const struct own_calls *calls);

/* Between those: pins a page for the GPU to write to, and maps it first if it is null. The page is ours, not the
 * driver's, so that it can be read whatever becomes of the context. Returns a code. */
int own_calls_pin(void **page, size_t size, uint64_t *address_on_gpu);

/* Keeps other threads out of the above, for a moment. */
void own_calls_hold_off(void);
void own_calls_allow(void);
