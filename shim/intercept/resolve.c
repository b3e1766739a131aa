#include "intercept/resolve.h"

#include <dlfcn.h>
#include <stdio.h>

#include "core/loader.h"

enum { UNVERSIONED = API_DRIVER };

static void *lookup_versioned(void *handle, const char *symbol, int major) {
    char version[sizeof "libcudart.so.000"];
    snprintf(version, sizeof version, "libcudart.so.%hhu", (unsigned char)major);
    return dlvsym(handle, symbol, version);
}

static bool is_in_runtime(const void *address) {
    struct module module;
    return module_at((uintptr_t)address, &module) && module_is_runtime(module.name);
}

/* A definition without a version, such as another preload's, satisfies an import of any version. */
static void *lookup(void *handle, const char *symbol, int major) {
    void *found = loader_lookup(handle, symbol);
    if (major != UNVERSIONED && is_in_runtime(found)) found = lookup_versioned(handle, symbol, major);
    return module_is_ours((uintptr_t)found) ? NULL : found;
}

static void *lookup_from(const struct module *module, const char *symbol, int major) {
    void *handle = loader_open(module);
    void *found = handle ? lookup(handle, symbol, major) : NULL;
    loader_close(handle);
    return found;
}

/* What a module loaded with RTLD_LOCAL, as Python's extensions are, finds among its own dependencies. */
static void *lookup_locally(const char *symbol, int major, uintptr_t caller) {
    struct module module;
    return module_at(caller, &module) ? lookup_from(&module, symbol, major) : NULL;
}

/* After a tail call the return address is in a module that need not know CUDA. */
static void *lookup_anywhere(const char *symbol, int major, bool (*is_cuda)(const char *)) {
    struct module module;
    void *found = NULL;
    for (size_t skip = 0; !found && module_named(is_cuda, skip, &module); skip++) {
        found = lookup_from(&module, symbol, major);
    }
    return found;
}

void *resolve_default(const char *symbol, uintptr_t caller) {
    void *found = loader_lookup(RTLD_DEFAULT, symbol);
    if (module_is_ours((uintptr_t)found)) found = loader_lookup(RTLD_NEXT, symbol);
    return found ? found : lookup_locally(symbol, UNVERSIONED, caller);
}

struct resolved resolve_address(void *real, const char *symbol) {
    struct resolved resolved = {.real = real};
    struct module module;
    if (!module_at((uintptr_t)real, &module)) return resolved;
    if (module_is_driver(module.name)) resolved.function = api_find_symbol(symbol, API_DRIVER);
    void *handle = module_is_runtime(module.name) ? loader_open(&module) : NULL;
    for (int major = API_OLDEST_MAJOR; handle && major <= API_NEWEST_MAJOR; major++) {
        if (lookup_versioned(handle, symbol, major) != real) continue;
        resolved.function = api_find_symbol(symbol, major);
        resolved.runtime.error_text = lookup_versioned(handle, "cudaGetErrorString", major);
        resolved.runtime.version = lookup_versioned(handle, "cudaRuntimeGetVersion", major);
    }
    loader_close(handle);
    return resolved;
}

bool resolve_is_known_runtime(const struct module *module) {
    const char *symbol = "cudaGetLastError";
    return resolve_address(lookup_from(module, symbol, UNVERSIONED), symbol).function != NULL;
}

static void *search(const char *symbol, int major, bool is_driver, uintptr_t caller, bool *is_global) {
    void *found = lookup(RTLD_NEXT, symbol, major);
    *is_global = found != NULL;
    if (!found) found = lookup_locally(symbol, major, caller);
    return found ? found : lookup_anywhere(symbol, major, is_driver ? module_is_driver : module_is_runtime);
}

struct resolved resolve_import(const struct api_function *function, uintptr_t caller) {
    const char *symbol = api_symbol(function);
    const int major = function->major;
    struct resolved resolved = {.function = function};
    resolved.real = search(symbol, major, major == API_DRIVER, caller, &resolved.is_global);
    bool ignored;
    if (resolved.real && major != API_DRIVER) {
        resolved.runtime.error_text = search("cudaGetErrorString", major, false, caller, &ignored);
        resolved.runtime.version = search("cudaRuntimeGetVersion", major, false, caller, &ignored);
    } else if (major != API_DRIVER) { /* an import without a version, of another major's function */
        resolved = resolve_address(search(symbol, UNVERSIONED, false, caller, &ignored), symbol);
    }
    loader_clear_error();
    return resolved;
}
