/* The caching allocators that hide the edges of their pieces from us. */
#pragma once

#include "state/allocations.h"

/* Whether an allocation of this kind and site, from a LIBRARY_POOL, feeds one. If so, the coverage says what that
 * hides. */
bool unseen_pools_note(const struct allocation *allocation);
