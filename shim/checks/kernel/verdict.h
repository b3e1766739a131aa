/* What a violation means. A kernel only says that an access left the bounds that it was given. The host decides whether
 * those were really the bounds of its object. Never call it under the lock. */
#pragma once

#include "checks/kernel/checked_launch.h"
#include "diagnose/pointer.h"

enum verdict_kind {
    VERDICT_HARMLESS,
    VERDICT_UNTRACED, /* it lies in a live object, and nothing says that it was meant for another */
    VERDICT_STRAY,    /* it lies in no object, and comes from none that is known: only a fault can prove it wrong */
    VERDICT_OVERRUN,
    VERDICT_AFTER_FREE,
};

struct verdict {
    enum verdict_kind kind;
    const struct violation *violation;
    const struct access_site *site;
    const struct twin *twin;
    const struct checked_launch *launch;
    enum ptx_space space; /* global, shared or local */
    int64_t address;      /* of the access that reaches farthest, in the terms of the bounds */
    uint32_t size;
    bool is_before;
    uint64_t distance; /* from the edge to its farthest byte */
    bool may_fault;    /* it, or the later accesses of its site that it stands for */

    enum { IN_ALLOCATION, IN_VARIABLE, IN_HEAP, IN_ARRAY, IN_DYNAMIC_SHARED } object;
    uint64_t object_size;
    struct pointer allocation; /* to its start; freed if it was before the launch */
    char name[200];            /* the symbol of a variable or a shared array, if it is known */
    struct pointer other;      /* to the access, if that lies in another allocation */
};

/* The first five fields but `kind` are given. With `has_faulted` it calls no CUDA function. */
void verdict_reach(struct verdict *verdict, bool heap_is_known, bool has_faulted);
