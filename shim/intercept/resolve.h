/* Finds the function that a reference would have reached without us. Never call these under the lock. */
#pragma once

#include "core/call.h"
#include "core/module.h"

struct resolved {
    void *real;
    const struct api_function *function; /* null if `real` belongs to a runtime of a major that we do not know */
    struct runtime_queries runtime;
    bool is_global; /* every module would reach the same */
};

/* For an import of `function` by the module that holds `caller`. */
struct resolved resolve_import(const struct api_function *function, uintptr_t caller);

/* For dlsym(RTLD_DEFAULT, symbol) from the module that holds `caller`. */
void *resolve_default(const char *symbol, uintptr_t caller);

/* Says which of the runtime's or the driver's functions an address is. */
struct resolved resolve_address(void *real, const char *symbol);

/* Whether this shared runtime is of a major whose functions we wrap. */
bool resolve_is_known_runtime(const struct module *module);
