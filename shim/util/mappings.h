/* The process's address space, as the kernel lists it. */
#pragma once

#include "util/base.h"

struct mapping {
    bool is_writable;
    char *name; /* a path, "[heap]" or the like, or empty; the caller frees it */
};

/* False if nothing is mapped at the address, or the list cannot be read. */
bool mapping_at(uintptr_t address, struct mapping *mapping);
