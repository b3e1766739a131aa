/* What each kind of allocation is called, and what frees it. */
#pragma once

#include "state/allocations.h"

struct memory_kind {
    const char *name; /* in reports */
    const char *words;
    const char *verb;                       /* for how the program got it, or null */
    const char *runtime_free, *driver_free; /* the first is null where the runtime has none */
    const char *freed_by;                   /* a glob of all the calls that can free it */
};

extern const struct memory_kind memory_kinds[ALLOCATION_KINDS];

/* The verb as it follows the word "allocation". */
static inline const char *memory_kind_verb(enum allocation_kind kind) {
    return strcmp(memory_kinds[kind].verb, "allocated") == 0 ? "made" : memory_kinds[kind].verb;
}
