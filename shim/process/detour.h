/* Makes a library's own functions, which it does not export, jump to ours. Only before any of its code runs, and
 * only a function that calls other libraries: a compiler can bend the calling convention for one that does not. */
#pragma once

#include "process/module.h"

struct detour {
    char symbol[144];    /* a glob. A mangled name holds the types of the parameters, and so verifies them */
    bool returns_struct; /* as call_with_result has it; the replacement takes the place for that first */

    /* Set by detours_find. */
    size_t matches;
    uint8_t *address; /* null unless just one function or variable matches, and is as its file has it */
    size_t size;

    void *original; /* once it is installed: calls the function itself */
};

/* Reads the symbol table of the module's file. */
void detours_find(const struct module *module, struct detour *detours, size_t count);

bool detour_is_possible(const struct detour *detour);

/* False, with no code changed, if it is not possible or the system refuses. */
bool detour_install(const struct module *module, struct detour *detour, void *replacement);

/* Writable memory that a prologue's jump from this range of the module can reach, or null. */
void *detour_map_near(const struct module *module, uintptr_t low, uintptr_t high, size_t reach, size_t size);
