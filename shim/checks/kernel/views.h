/* The code by which a kernel finds the shadow of an address. */
#pragma once

#include "checks/kernel/spots.h"

struct views {
    struct pass *pass;

    size_t remembered;
};

/* Call it once all other passes have named their roots. */
struct views views_begin(struct pass *pass);

/* The root whose view the launch gives for a global access, which can then miss it. Null if it is looked up. */
const struct ptx_root *views_root(const struct pass *pass, const struct ptx_access *access);

/* A register that is 0 only if no global access with the same root has a shadow. */
const char *views_any_shadow(struct views *views, struct arena_text *code, const struct ptx_access *access);

struct shadow_place {
    const char *offset;     /* of the base: its own value in global memory, and else from the origin */
    const char *shadow;     /* the address of the base's byte there */
    const char *is_inside;  /* the predicate that the bytes lie in the view */
    const char *has_shadow; /* the predicate that they also have a shadow, and are accessed */
};

/* For accesses from `first` to `last` bytes after the spot's base. */
struct shadow_place views_place(struct views *views, struct arena_text *code, const struct ptx_access *access,
                                bool in_shared, struct spot spot, int64_t first, int64_t last);
