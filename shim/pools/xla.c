/* XLA's best-fit allocator, which JAX uses. It does not say which stream a piece is for. */
#include <stdlib.h>

#include "pools/pool.h"

enum { UNIT = 256 };

enum { ALLOCATE, ANY_ALLOCATE, DEALLOCATE };

static struct detour detours[] = {
    [ALLOCATE] = {.symbol = "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE"},
    [ANY_ALLOCATE] = {.symbol = "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE*"},
    [DEALLOCATE] = {.symbol = "_ZN3tsl12BFCAllocator13DeallocateRawEPv"},
};

static void *allocate(void *allocator, size_t alignment, size_t size, const void *attributes) {
    void *start = ((typeof(allocate) *)detours[ALLOCATE].original)(allocator, alignment, pool_padded(size), attributes);
    int saved_errno = errno;
    if (start) pool_add(ALLOCATION_ARRAY, (uintptr_t)start, size, UNIT, NULL);
    errno = saved_errno;
    return start;
}

static void deallocate(void *allocator, void *start) {
    if (start) pieces_free((uintptr_t)start, 0, pool_site(), "XLA");
    ((typeof(deallocate) *)detours[DEALLOCATE].original)(allocator, start);
}

void xla_receive(const struct module *library) {
    if (!pool_is_watched()) return;
    detours_find(library, detours, COUNT_OF(detours));
    if (detours[ANY_ALLOCATE].matches == 1 && detour_is_possible(&detours[ALLOCATE]) &&
        detour_install(library, &detours[DEALLOCATE], deallocate) &&
        pool_hook_allocator(library, &detours[ALLOCATE], allocate)) {
        pieces_account_for(LIBRARY_ID_XLA);
    }
}

/* "platform" maps whole pages, which have no zones. */
void xla_switch_off(void) {
    setenv(JAX_ALLOCATOR, JAX_UNPOOLED, true);
    setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false", true);
}
