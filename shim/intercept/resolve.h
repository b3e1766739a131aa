/* Finds the definition that a reference would have reached without us. Never call these under the lock. */
#pragma once

#include "process/call.h"
#include "process/scope.h"

struct resolved {
    void *real;
    const struct api_function *function; /* null if `real` belongs to a runtime of a major that we do not know */
    struct runtime_queries runtime;
    bool is_global; /* every module would reach the same */
};

/* No library call here: a sanitizer that wraps the string functions looks them up through us. */
ALWAYS_INLINE static bool resolve_may_be_cuda(const char *name) {
    if (!name) return false;
    if (name[0] == '_' && name[1] == '_') name += 2;
    if (name[0] != 'c' || name[1] != 'u') return false;
    return (name[2] >= 'A' && name[2] <= 'Z') || (name[2] == 'd' && name[3] == 'a');
}

/* How many modules the process started with. They come first in the global scope, in load order, and never go. */
extern size_t resolve_initial_modules;

/* Each takes a version that can be null. The first two search the initial modules, and do not call the loader. The
 * third searches the global scope after us. */
struct definition resolve_before_us(const char *symbol, const char *version);
struct definition resolve_after_us(const char *symbol, const char *version);
struct definition resolve_globally(const char *symbol, const char *version);

/* The export that satisfies an import of this name and version, or null. */
const struct api_function *resolve_export(const char *symbol, const char *version);

/* Says what `real` is, which an import of `function` reaches. */
struct resolved resolve_target(const struct api_function *function, void *real);

/* For a call of the export `function` by the module that holds `caller`. It calls the loader only if several modules
 * define the function. */
struct resolved resolve_import(const struct api_function *function, uintptr_t caller);

/* For dlsym(RTLD_DEFAULT, symbol) from the module that holds `caller`. */
void *resolve_default(const char *symbol, uintptr_t caller);

/* Says which of the runtime's or the driver's functions an address is. */
struct resolved resolve_address(void *real, const char *symbol);

/* Whether this shared runtime is of a major whose functions we wrap. */
bool resolve_is_known_runtime(const struct module *module);
