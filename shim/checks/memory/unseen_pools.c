#include "checks/memory/unseen_pools.h"

#include <stdlib.h>

#include "process/coverage.h"
#include "process/settings.h"
#include "stack/libraries.h"
#include "state/pieces.h"

static enum library library_of(const struct module *module) {
    static const enum library known[] = {LIBRARY_ID_PYTORCH_POOL, LIBRARY_ID_CUPY, LIBRARY_ID_XLA, LIBRARY_ID_RMM};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (library_is(known[i], module->name)) return known[i];
    }
    return LIBRARY_COUNT;
}

static bool is_off(enum library library, enum allocation_kind kind) {
    if (library == LIBRARY_ID_RMM || library == LIBRARY_COUNT) return false;
    return kind == ALLOCATION_STREAM_ORDERED ||
           (library == LIBRARY_ID_PYTORCH_POOL && glob_matches("1", getenv(PYTORCH_UNCACHED))) ||
           (library == LIBRARY_ID_XLA && glob_matches(JAX_UNPOOLED, getenv(JAX_ALLOCATOR)));
}

bool unseen_pools_note(const struct allocation *allocation) {
    struct module module;
    if (allocation->kind == ALLOCATION_PINNED || !libraries_caller(allocation->allocated.native, &module)) return false;
    enum library library = library_of(&module);
    if (library != LIBRARY_COUNT && pieces_are_accounted_for(library)) return library == LIBRARY_ID_RMM;
    if (is_off(library, allocation->kind)) return false;
    coverage_add_gap(library == LIBRARY_ID_RMM  ? UNDECLARED_POOL
                     : library == LIBRARY_COUNT ? "it hands out pieces of larger allocations"
                                                : UNKNOWN_ALLOCATOR,
                     "overruns%s" INSIDE_POOL "%s", settings_check(CHECK_UNINIT) ? " and unwritten bytes" : "",
                     library == LIBRARY_ID_CUPY ? "CuPy" : module_title(&module));
    return true;
}
