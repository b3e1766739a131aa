/* PyTorch's caching allocator, with its expandable segments and private pools. All of its pieces come through one
 * function, and it tells the profiler of each that it gives out or takes back. */
#include <stdlib.h>

#include "arch/convention.h"
#include "pools/pool.h"
#include "process/coverage.h"
#include "process/imports.h"
#include "process/scope.h"
#include "process/settings.h"

#define NATIVE "c104cuda20CUDACachingAllocator6Native"
#define REPORT "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

enum { UNIT = 512, STAT_TYPES = 3 };

enum { MALLOC, MALLOC_ON_DEVICE, ANY_MALLOC, GET_STATS, RESET_PEAK, BEGIN_POOL, ASK_UNCACHED, IS_UNCACHED };

static struct detour detours[] = {
    [MALLOC] = {.symbol = "_ZN3" NATIVE "22DeviceCachingAllocator6mallocEmP11CUstream_st"},
    [MALLOC_ON_DEVICE] = {.symbol = "_ZN3" NATIVE "22DeviceCachingAllocator6mallocE[ai]mP11CUstream_st"},
    [ANY_MALLOC] = {.symbol = "_ZN3" NATIVE "22DeviceCachingAllocator6mallocE*"},
    [GET_STATS] = {.symbol = "_ZN3" NATIVE "22NativeCachingAllocator14getDeviceStatsE[ai]", .returns_struct = true},
    [RESET_PEAK] = {.symbol = "_ZN3" NATIVE "22NativeCachingAllocator14resetPeakStatsE[ai]"},
    [BEGIN_POOL] = {.symbol =
                        "_ZN3" NATIVE "22NativeCachingAllocator19beginAllocateToPoolE[ai]St4pairIyyESt8function*EE"},
    [ASK_UNCACHED] = {.symbol = "_ZN3" NATIVE "?(L)22forceUncachedAllocatorEv"},
    [IS_UNCACHED] = {.symbol = "_ZZN3" NATIVE "?(L)22forceUncachedAllocatorEvE14force_uncached"},
};

#define ORIGINAL(index, hook) ((typeof(hook) *)detours[index].original)

struct device {
    int8_t type, index;
};

/* These change under the lock of the device's allocator. */
static struct usage {
    _Atomic int64_t pieces, bytes, peak_bytes; /* the last two are without our padding */
    atomic_bool is_verified;
} usages[GPUS_MAX];

static THREAD_LOCAL uintptr_t last_given;
static void (*real_report)(void *start, int64_t change, size_t allocated, size_t reserved, struct device device);

static struct usage *usage_of(int8_t device) { return &usages[(uint8_t)device % GPUS_MAX]; }

HOT static void report(void *start, int64_t change, size_t allocated, size_t reserved, struct device device) {
    struct usage *usage = usage_of(device.index);
    int64_t padding = (int64_t)pool_padding();
    int64_t sign = change > 0 ? 1 : -1;
    int64_t bytes = (int64_t)allocated - padding * (atomic_fetch_add(&usage->pieces, sign) + sign);
    atomic_store_explicit(&usage->bytes, bytes, memory_order_relaxed);
    if (bytes > usage->peak_bytes) usage->peak_bytes = bytes;
    if (change > 0) last_given = (uintptr_t)start;
    if (change < 0) pieces_free((uintptr_t)start, 0, pool_site(), "PyTorch");
    real_report(start, change - sign * padding, (size_t)bytes, reserved, device);
}

static void *note_given(void *block, size_t size, void *stream) {
    int saved_errno = errno;
    if (last_given) pool_add(ALLOCATION_TENSOR, last_given, size, UNIT, stream ? stream : STREAM_LEGACY);
    errno = saved_errno;
    return block;
}

/* An exception can pass through these two. */
HOT static void *give(void *allocator, size_t size, void *stream) {
    last_given = 0;
    return note_given(ORIGINAL(MALLOC, give)(allocator, pool_padded(size), stream), size, stream);
}

HOT static void *give_on_device(void *allocator, int device, size_t size, void *stream) {
    last_given = 0;
    void *block = ORIGINAL(MALLOC_ON_DEVICE, give_on_device)(allocator, device, pool_padded(size), stream);
    return note_given(block, size, stream);
}

struct stat {
    int64_t current, peak, allocated, freed;
};

/* How c10's DeviceStats begins. The first of each array is the sum of the others. */
struct stats {
    struct stat allocation[STAT_TYPES], segment[STAT_TYPES], active[STAT_TYPES], inactive_split[STAT_TYPES];
    struct stat allocated_bytes[STAT_TYPES], reserved_bytes[STAT_TYPES], active_bytes[STAT_TYPES];
    struct stat inactive_split_bytes[STAT_TYPES], requested_bytes[STAT_TYPES];
};

static void unpad(struct stat *bytes, const struct stat *count, int64_t padding_at_peak) {
    int64_t padding = (int64_t)pool_padding();
    *bytes = (struct stat){bytes->current - padding * count->current, bytes->peak - padding_at_peak,
                           bytes->allocated - padding * count->allocated, bytes->freed - padding * count->freed};
    if (bytes->peak < bytes->current) bytes->peak = bytes->current;
}

/* The layout is believed once it has shown what the profiler was told. Only the sum's peak is known exactly. */
static struct stats *get_stats(struct stats *stats, void *allocator, int device) {
    call_with_result(stats, allocator, device, detours[GET_STATS].original);
    struct usage *usage = usage_of((int8_t)device);
    int64_t padding = (int64_t)pool_padding();
    if (stats->allocation->allocated > 0 && stats->allocation->current == usage->pieces &&
        stats->allocated_bytes->current == usage->bytes + padding * usage->pieces &&
        stats->requested_bytes->allocated > padding * stats->active->allocated) {
        usage->is_verified = true;
    }
    for (int type = 0; usage->is_verified && type < STAT_TYPES; type++) {
        int64_t at_peak =
            type ? padding * stats->allocation[type].peak : stats->allocated_bytes->peak - usage->peak_bytes;
        unpad(&stats->allocated_bytes[type], &stats->allocation[type], at_peak);
        unpad(&stats->active_bytes[type], &stats->active[type], at_peak);
        unpad(&stats->requested_bytes[type], &stats->active[type], at_peak);
    }
    return stats;
}

static void reset_peak(void *allocator, int device) {
    ORIGINAL(RESET_PEAK, reset_peak)(allocator, device);
    usage_of((int8_t)device)->peak_bytes = usage_of((int8_t)device)->bytes;
}

/* A graph needs a pool that keeps its memory. So NO_POOLS ends with the first private pool, and for good: torch.compile
 * expects its tensors to have the deleter that the allocator names at the time. */
static void begin_pool(void *allocator, int device, uint64_t id, uint64_t other_id, void *filter) {
    if (((bool (*)(void))detours[ASK_UNCACHED].address)()) {
        *(volatile bool *)detours[IS_UNCACHED].address = false;
        coverage_add_gap("a graph needs the pool, so its tensors are checked as pieces",
                         "PyTorch's tensors as allocations of their own, after the first capture");
    }
    ORIGINAL(BEGIN_POOL, begin_pool)(allocator, device, id, other_id, filter);
}

static void find_report(const struct import *import, void *found) {
    if (import->type != RELOCATION_COPY && strcmp(import->name, REPORT) == 0) *(struct import *)found = *import;
}

/* A compiler's clone of the function would give out pieces without padding. */
static bool hook_allocator(const struct module *library) {
    struct import import = {0};
    struct dynamic dynamic = dynamic_of(library);
    struct scope scope = scope_of(library);
    imports_each(&dynamic, find_report, &import);
    real_report = scope_find(&scope, REPORT, NULL).address;
    scope_free(&scope);
    bool takes_device = !detours[MALLOC].matches;
    if (!import.slot || !real_report || detours[ANY_MALLOC].matches != 1) return false;
    if (!pool_hook_allocator(library, &detours[takes_device ? MALLOC_ON_DEVICE : MALLOC],
                             takes_device ? (void *)give_on_device : (void *)give)) {
        return false;
    }
    imports_store(library, &import, (const void *)&(void *){report}, sizeof(void *));
    return true;
}

void pytorch_receive(const struct module *library) {
    detours_find(library, detours, COUNT_OF(detours));
    if (settings()->no_pools && detours[ASK_UNCACHED].address && detours[IS_UNCACHED].address)
        detour_install(library, &detours[BEGIN_POOL], begin_pool);
    if (!pool_is_watched() || !hook_allocator(library)) return;
    pieces_account_for(LIBRARY_ID_PYTORCH_POOL);
    if (pool_padding() && detour_install(library, &detours[RESET_PEAK], reset_peak))
        detour_install(library, &detours[GET_STATS], get_stats);
}

void pytorch_switch_off(void) { setenv(PYTORCH_UNCACHED, "1", true); }
