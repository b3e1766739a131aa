#include "pools/pool.h"

#include "pools/pools.h"
#include "process/budget.h"
#include "process/loader.h"
#include "process/settings.h"

enum { ZONE = 512, MORE_FOR_STACKS = 64 << 20, MORE_FOR_UNWINDING = 16 << 20 };

/* No pool has that much, so the call fails as it would have. */
static const size_t PADDED_SIZE_MAX = (size_t)1 << 56;

static const struct framework {
    const char *module;
    void (*receive)(const struct module *library);
    void (*switch_off)(void);
} frameworks[] = {
    {"*/libc10_cuda.so", pytorch_receive, pytorch_switch_off},
    {"*/cupy/cuda/memory.*so", cupy_receive, cupy_switch_off},
    {"*/xla_cuda_plugin.so", xla_receive, xla_switch_off},
};

bool pool_is_watched(void) {
    return !settings()->disable &&
           settings_check(CHECK_REDZONES | CHECK_GUARDS | CHECK_UNINIT | CHECK_INITCHECK | CHECK_STREAMCHECK);
}

size_t pool_padding(void) { return pool_is_watched() && settings_check(CHECK_REDZONES | CHECK_GUARDS) ? 2 * ZONE : 0; }

size_t pool_padded(size_t size) { return size > 0 && size < PADDED_SIZE_MAX ? size + pool_padding() : size; }

bool pool_hook_allocator(const struct module *library, struct detour *detour, void *replacement) {
    if (!detour_install(library, detour, replacement)) return false;
    pieces_add_allocator((uintptr_t)detour->address, detour->size);
    budget_widen(BUDGET_STACKS, MORE_FOR_STACKS);
    budget_widen(BUDGET_UNWIND_CACHE, MORE_FOR_UNWINDING);
    return true;
}

/* Under Python the native frames are the framework's, and the same for every line. */
HOT NOINLINE struct site pool_site(void) {
    struct api_args entry;
    entry.caller = (uintptr_t)__builtin_return_address(0);
    const struct python_stack *python = python_capture();
    return (struct site){python_has_frames(python) ? NULL : unwind_cache_stack(&entry, NULL), python};
}

HOT uint64_t pool_add(enum allocation_kind kind, uintptr_t start, size_t size, size_t unit, void *stream) {
    struct piece piece = {{start, size, pool_site(), .kind = kind}, .stream = stream};
    if (pool_padding()) {
        piece.front = ZONE;
        piece.back = (uint16_t)(rounded_up(size, unit) - size + ZONE);
    }
    return pieces_add(piece, true);
}

/* A second copy of a framework is left alone, since the hooks of the first keep its functions. */
void pools_receive(const struct module *library) {
    static bool has_come[COUNT_OF(frameworks)]; /* under the loader's lock */
    for (size_t i = 0; i < COUNT_OF(frameworks); i++) {
        if (has_come[i] || !glob_matches(frameworks[i].module, library->name)) continue;
        if (!pool_is_watched() && (!settings()->no_pools || settings()->disable)) return;
        has_come[i] = true;
        loader_keep(library->start);
        frameworks[i].receive(library);
    }
}

ON_LOAD static void switch_pools_off(void) {
    if (!settings()->no_pools || settings()->disable) return;
    for (size_t i = 0; i < COUNT_OF(frameworks); i++) frameworks[i].switch_off();
}
