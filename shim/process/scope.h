/* Where the loader looks for a symbol that the global scope lacks: in the library that a dlopen asked for, and in all
 * that it needs. */
#pragma once

#include "process/dynamic.h"

struct scope {
    struct dynamic *members; /* in the loader's order; null if memory ran out */
    size_t count;
};

/* The scope of the dlopen that loaded this module. Its members stay loaded as long as that library does. */
struct scope scope_of(const struct module *module);

struct definition scope_find(const struct scope *scope, const char *name, const char *version);

void scope_free(struct scope *scope);
