/* What each kind of allocation is called, and what frees it. */
#pragma once

#include "state/allocations.h"

struct memory_kind {
    const char *name; /* in reports */
    const char *words;
    const char *verb;                       /* for how the program got it, or null */
    const char *runtime_free, *driver_free; /* the first is null where the runtime has none */
    const char *freed_by;                   /* a glob of all the calls that can free it */
    const char *noun;
};

extern const struct memory_kind memory_kinds[ALLOCATION_KINDS];

/* The verb as it follows the word "allocation". */
static inline const char *memory_kind_verb(enum allocation_kind kind) {
    return strcmp(memory_kinds[kind].verb, "allocated") == 0 ? "made" : memory_kinds[kind].verb;
}

static inline bool memory_kind_is_frameworks(enum allocation_kind kind) {
    return kind == ALLOCATION_TENSOR || kind == ALLOCATION_ARRAY;
}

/* The hints for a kernel's access to such memory. */
#define PYTHON_FIX_BEFORE \
    "look for an index that can be negative, such as a label of -100 or a padding of -1, and mask it"
#define PYTHON_FIX_AFTER \
    "mask the accesses past the last element, or compare the shape and the strides with the largest index"
#define PYTHON_FIX_FREED \
    "keep a reference to it until the kernel has been launched; its address alone does not keep it alive"
