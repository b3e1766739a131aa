/* The frameworks' caching allocators, which hide the edges of their pieces from us, and NO_POOLS. */
#pragma once

#include "state/allocations.h"

/* Whether an allocation of this kind and site, from a LIBRARY_POOL, does feed one. If so, the coverage says what that
 * hides.
 */
bool pools_note_allocation(const struct allocation *allocation);
