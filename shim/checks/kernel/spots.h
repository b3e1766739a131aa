/* Where an access goes, for the passes that keep a record for each place in shared or global memory. */
#pragma once

#include "checks/kernel/passes.h"

/* Both count a generic access unless the origin of its pointer rules that out. The variables of modules are left out.
 */
bool spot_may_be_shared(const struct pass *pass, const struct ptx_access *access);
bool spot_may_be_global(const struct pass *pass, const struct ptx_access *access);

/* The variable that it always goes to, or null. */
const struct ptx_variable *spot_variable(const struct pass *pass, const struct ptx_access *access);

/* Copies, which later instructions do not change. */
struct spot {
    const char *base;      /* without the offset; it has 32 bits in shared memory */
    const char *is_active; /* a predicate, or null */
};

/* That of a matrix must come from access_by_lanes. */
struct spot spot_of(struct pass *pass, struct arena_text *code, const struct ptx_access *access, bool in_shared);

/* Whether the two addresses differ only in their offsets, and the same threads make both. They are in one block. */
bool spots_have_same_base(const struct ptx_access *a, const struct ptx_access *b);
