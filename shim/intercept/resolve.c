#include "intercept/resolve.h"

#include <dlfcn.h>
#include <stdio.h>

#include "process/loader.h"

size_t resolve_initial_modules;

struct version {
    char name[sizeof "libcudart.so.000"];
};

static struct version version_of(int major) {
    struct version version;
    snprintf(version.name, sizeof version.name, "libcudart.so.%hhu", (unsigned char)major);
    return version;
}

struct search {
    const char *symbol, *version;
    size_t modules_left;
    bool is_after_us, wants_after_us;
    size_t wanted, count; /* of definitions */
    struct definition first;
};

static bool search_module(const struct module *module, void *data) {
    struct search *search = data;
    if (search->modules_left-- == 0) return true;
    if (module_is_ours(module->start)) {
        search->is_after_us = true;
        return !search->wants_after_us;
    }
    if (search->is_after_us != search->wants_after_us) return false;
    struct dynamic dynamic = dynamic_of(module);
    struct definition found = dynamic_find(&dynamic, search->symbol, search->version);
    if (found.address && search->count++ == 0) search->first = found;
    return search->count == search->wanted;
}

/* A call can come before they are counted. */
static struct definition search_initial(const char *symbol, const char *version, bool after_us) {
    struct search search = {symbol, version, resolve_initial_modules ?: SIZE_MAX, .wants_after_us = after_us,
                            .wanted = 1};
    module_each(search_module, &search);
    return search.first;
}

struct definition resolve_before_us(const char *symbol, const char *version) {
    return search_initial(symbol, version, false);
}

struct definition resolve_after_us(const char *symbol, const char *version) {
    return search_initial(symbol, version, true);
}

static struct definition beside(const void *address, const char *symbol, const char *version) {
    struct module module;
    if (!module_at((uintptr_t)address, &module)) return (struct definition){0};
    struct dynamic dynamic = dynamic_of(&module);
    return dynamic_find(&dynamic, symbol, version);
}

/* Only the loader knows which of the later modules are global. Its dlvsym passes over definitions without a version. */
struct definition resolve_globally(const char *symbol, const char *version) {
    struct definition found = resolve_after_us(symbol, version);
    if (found.address) return found;
    void *any = loader_lookup(RTLD_NEXT, symbol);
    found = beside(any, symbol, version);
    if (any && version && !found.address) found = beside(dlvsym(RTLD_NEXT, symbol, version), symbol, version);
    if (!found.address) loader_clear_error();
    return found;
}

/* What a module loaded with RTLD_LOCAL, as Python's extensions are, finds among the libraries that came with it. */
static void *lookup_locally(const char *symbol, const char *version, uintptr_t caller) {
    struct module module;
    if (!module_at(caller, &module)) return NULL;
    struct scope scope = scope_of(&module);
    void *found = scope_find(&scope, symbol, version).address;
    scope_free(&scope);
    return found;
}

void *resolve_default(const char *symbol, uintptr_t caller) {
    void *found = loader_lookup(RTLD_DEFAULT, symbol);
    if (module_is_ours((uintptr_t)found)) found = loader_lookup(RTLD_NEXT, symbol);
    return found ? found : lookup_locally(symbol, NULL, caller);
}

const struct api_function *resolve_export(const char *symbol, const char *version) {
    const struct api_function *function = api_find_symbol(symbol, API_DRIVER);
    for (int major = API_NEWEST_MAJOR; !function && major >= API_OLDEST_MAJOR; major--) {
        if (!version || strcmp(version, version_of(major).name) == 0) function = api_find_symbol(symbol, major);
    }
    return function;
}

struct resolved resolve_address(void *real, const char *symbol) {
    struct resolved resolved = {.real = real};
    struct module module;
    if (!module_at((uintptr_t)real, &module)) return resolved;
    if (module_is_driver(module.name)) resolved.function = api_find_symbol(symbol, API_DRIVER);
    if (!module_is_runtime(module.name)) return resolved;
    struct dynamic runtime = dynamic_of(&module);
    for (int major = API_OLDEST_MAJOR; major <= API_NEWEST_MAJOR; major++) {
        const struct version version = version_of(major);
        if (dynamic_find(&runtime, symbol, version.name).address != real) continue;
        resolved.function = api_find_symbol(symbol, major);
        resolved.runtime.error_text = dynamic_find(&runtime, "cudaGetErrorString", version.name).address;
        resolved.runtime.version = dynamic_find(&runtime, "cudaRuntimeGetVersion", version.name).address;
    }
    return resolved;
}

bool resolve_is_known_runtime(const struct module *module) {
    const char *symbol = "cudaGetLastError";
    return resolve_address(dynamic_lookup(module, symbol), symbol).function != NULL;
}

/* An import without a version can reach another major's function. Another preload's leads to some runtime, which is
 * asked only if it is there for good. */
struct resolved resolve_target(const struct api_function *function, void *real) {
    struct resolved resolved = {.real = real, .function = function};
    struct module module;
    if (function->major == API_DRIVER || !module_at((uintptr_t)real, &module)) return resolved;
    if (module_is_runtime(module.name)) return resolve_address(real, api_symbol(function));
    const struct version version = version_of(function->major);
    const char *const names[] = {"cudaGetErrorString", "cudaRuntimeGetVersion"};
    void *queries[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        queries[i] = beside(real, names[i], version.name).address ?: resolve_after_us(names[i], version.name).address;
    resolved.runtime = (struct runtime_queries){queries[0], queries[1]};
    return resolved;
}

/* After a tail call the return address is in a module that need not know CUDA. Then the first definition is taken. */
static void *search_all(const char *symbol, const char *version, uintptr_t caller, bool *is_global) {
    struct search search = {symbol, version, SIZE_MAX, .wants_after_us = true, .wanted = 2};
    void *found = resolve_after_us(symbol, version).address;
    if (!found) module_each(search_module, &search);
    if (search.count > 1) found = resolve_globally(symbol, version).address;
    *is_global = found != NULL;
    if (!found && search.count > 1) found = lookup_locally(symbol, version, caller);
    return found || search.first.is_variable ? found : search.first.address;
}

struct resolved resolve_import(const struct api_function *function, uintptr_t caller) {
    const char *symbol = api_symbol(function);
    const struct version version = version_of(function->major);
    bool is_global = false;
    void *real = search_all(symbol, function->major == API_DRIVER ? NULL : version.name, caller, &is_global);
    if (!real && function->major != API_DRIVER) real = search_all(symbol, NULL, caller, &(bool){0});
    struct resolved resolved = resolve_target(function, real);
    resolved.is_global = is_global;
    return resolved;
}
