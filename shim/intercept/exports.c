#include "intercept/exports.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "arch/gate.h"
#include "intercept/hooks.h"
#include "intercept/resolve.h"
#include "process/loader.h"

/* Where CUDA came in under RTLD_LOCAL, two modules can reach two copies of it. Those bindings are kept for each page
 * of calling code, in one word each, so that reading them takes no lock: the page, the export, the hook. */
enum { PAGE_BITS = 12, THUNK_BITS = 12, HOOK_BITS = 13, LOCAL_BITS = 12, PROBES = 8 };

_Static_assert(API_COUNT <= 1 << THUNK_BITS && GATE_POOL_SIZE < 1 << HOOK_BITS, "a binding must fit in a word");

const struct hook *_Atomic exports_global_bindings[API_COUNT];
static _Atomic uint64_t local_bindings[(1 << LOCAL_BITS) + PROBES];
static atomic_bool any_bound;

static _Atomic uint64_t *slots_for(uint64_t key) {
    return &local_bindings[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LOCAL_BITS)];
}

static const struct hook *find_local(uint64_t key) {
    _Atomic uint64_t *slots = slots_for(key);
    for (int i = 0; i < PROBES; i++) {
        uint64_t binding = slots[i];
        if (binding >> HOOK_BITS == key) return hooks_at(binding & ((1 << HOOK_BITS) - 1));
    }
    return NULL;
}

static void keep_local(uint64_t key, const struct hook *hook) {
    _Atomic uint64_t *slots = slots_for(key);
    int free_slot = 0;
    while (free_slot < PROBES - 1 && slots[free_slot]) free_slot++;
    slots[free_slot] = key << HOOK_BITS | hooks_index(hook);
}

void exports_bind_for_all(const struct hook *hook) {
    loader_keep((uintptr_t)hook->real);
    exports_global_bindings[hook->function - api_functions] = hook;
}

static const struct hook *bind_anew(uint32_t thunk, uintptr_t caller, uint64_t key, void **real) {
    struct resolved resolved = resolve_import(&api_functions[thunk], caller);
    *real = resolved.real;
    const struct hook *hook = resolved.real ? hooks_get(resolved.function, resolved.real, resolved.runtime) : NULL;
    if (!hook) return NULL;
    if (resolved.is_global && resolved.function == &api_functions[thunk]) {
        exports_bind_for_all(hook);
    } else {
        any_bound = true;
        keep_local(key, hook);
    }
    return hook;
}

const struct hook *exports_bind(uint32_t thunk, uintptr_t caller, void **real) {
    const uint64_t key = caller >> PAGE_BITS << THUNK_BITS | thunk;
    const struct hook *hook = find_local(key);
    if (hook) return hook;
    int saved_errno = errno;
    hook = bind_anew(thunk, caller, key, real);
    errno = saved_errno;
    return hook;
}

const struct api_function *exports_function_at(uintptr_t address) {
    uintptr_t index = (address + (size_t)API_COUNT * GATE_THUNK_SIZE - (uintptr_t)gate_pool) / GATE_THUNK_SIZE;
    return index < API_COUNT ? &api_functions[index] : NULL;
}

static void forget_addresses(void) {
    for (size_t i = 0; any_bound && i < COUNT_OF(local_bindings); i++) {
        if (local_bindings[i]) local_bindings[i] = 0;
    }
    hooks_note_unloaded();
}

void exports_forget_unloaded(void) { module_note_unloading(forget_addresses); }

/* A plug-in can take its runtime with it, and come back with one at another address. */
EXPORTED int dlclose(void *handle) {
    int result = loader_close(handle);
    exports_forget_unloaded();
    return result;
}
