#include "checks/memory/guards.h"

#include "process/coverage.h"
#include "process/driver.h"
#include "process/mutex.h"
#include "process/settings.h"
#include "state/peers.h"

enum { ALIGNMENT_MAX = 256, SHARE_OF_GPU = 4 };

static const uint64_t RESERVED_BYTES_MAX = UINT64_C(256) << 30;

static struct gpu_guards {
    _Atomic size_t granule; /* 0 until the budget is known too */
    _Atomic uint64_t budget, spent;
    atomic_bool has_rdma;
} gpus[GPUS_MAX];

/* The addresses of freed allocations, oldest first. */
static struct {
    struct span spans[FREED_ALLOCATIONS_KEPT];
    uint64_t first, end, bytes;
} reserved;
STATIC_MUTEX(reserved_mutex, RANK_CHECK_DATA);

/* What cuMemAlloc gives is fit for RDMA without asking. */
static struct physical_memory memory_of(int gpu) {
    return (struct physical_memory){
        .type = PHYSICAL_PINNED, .location_type = LOCATION_DEVICE, .gpu = gpu, .is_for_rdma = gpus[gpu].has_rdma};
}

static bool learn_limits(int gpu) {
    gpus[gpu].has_rdma = contexts_gpu_attribute(&(struct gpu){.index = gpu}, DEVICE_MAPS_FOR_RDMA);
    struct physical_memory memory = memory_of(gpu);
    size_t granule = 0;
    size_t total = 0;
    if (DRIVER(cuMemGetAllocationGranularity, &granule, &memory, 0) || DRIVER(cuDeviceTotalMem_v2, &total, gpu)) {
        return false;
    }
    gpus[gpu].budget = settings()->guard_budget == SIZE_UNSET ? total / SHARE_OF_GPU : settings()->guard_budget;
    gpus[gpu].granule = granule;
    return true;
}

static bool set_access(struct span mapped, int gpu, int flags) {
    struct memory_access access = {LOCATION_DEVICE, gpu, flags};
    return DRIVER(cuMemSetAccess, mapped.start, mapped.end - mapped.start, &access, 1) == CODE_SUCCESS;
}

static void open_to_peers(const struct allocation *allocation, struct span mapped, bool may_be_open) {
    FOR_EACH_CONTEXT(context) {
        const struct gpu *gpu = context->gpu;
        if (!gpu || gpu->index == allocation->gpu) continue;
        bool is_shut_out = peers_shut_out(gpu, allocation);
        if (!is_shut_out || may_be_open) set_access(mapped, gpu->index, is_shut_out ? ACCESS_NONE : ACCESS_READ_WRITE);
    }
}

void guards_follow_peers(void) {
    struct allocation allocation;
    struct padded_view view;
    for (uintptr_t at = 0; allocations_find_lowest(at, UINTPTR_MAX, &allocation); at = allocation_end(&allocation)) {
        if (padded_find(allocation.start, &view) && view.is_guarded) open_to_peers(&allocation, view.held, true);
    }
}

static bool map(struct padded *padded, size_t size, size_t granule) {
    struct physical_memory memory = memory_of(padded->allocation.gpu);
    uint64_t handle;
    uintptr_t start;
    if (DRIVER(cuMemCreate, &handle, size, &memory, 0) != CODE_SUCCESS) return false;
    bool is_reserved = DRIVER(cuMemAddressReserve, &start, size + granule, 0, 0, 0) == CODE_SUCCESS;
    bool is_mapped = is_reserved && DRIVER(cuMemMap, start, size, 0, handle, 0) == CODE_SUCCESS;
    DRIVER(cuMemRelease, handle); /* the mapping keeps the memory */
    if (is_mapped) padded->held = (struct span){start, start + size};
    if (is_mapped && set_access(padded->held, padded->allocation.gpu, ACCESS_READ_WRITE)) return true;
    if (is_mapped) DRIVER(cuMemUnmap, start, size);
    if (is_reserved) DRIVER(cuMemAddressFree, start, size + granule);
    return false;
}

bool guards_map(struct padded *padded) {
    struct allocation *allocation = &padded->allocation;
    struct gpu_guards *gpu = &gpus[allocation->gpu];
    if (!gpu->granule && !learn_limits(allocation->gpu)) {
        coverage_add_gap("this GPU cannot map memory page by page", "guards, so allocations got red zones");
        return false;
    }
    size_t alignment = max_u64(min_u64(allocation->size & -allocation->size, ALIGNMENT_MAX), settings()->guard_align);
    size_t aligned_size = rounded_up(allocation->size, alignment);
    size_t mapped_size = rounded_up(ZONE_BYTES + aligned_size, gpu->granule);
    uint64_t extra = mapped_size - allocation->size;
    bool is_affordable = atomic_fetch_add(&gpu->spent, extra) + extra <= gpu->budget;
    if (!is_affordable || !map(padded, mapped_size, gpu->granule)) {
        gpu->spent -= extra;
        if (!is_affordable)
            coverage_add_loss(1, "GUARD_BUDGET was spent", "guards for some allocations, which got red zones");
        return false;
    }
    allocation->start = padded->held.end - aligned_size;
    padded->front_bytes = ZONE_BYTES;
    padded->back_bytes = (uint16_t)(aligned_size - allocation->size);
    padded->is_guarded = true;
    open_to_peers(allocation, padded->held, false);
    return true;
}

static void keep_reserved(struct span span) {
    mutex_lock(&reserved_mutex);
    while (reserved.end - reserved.first == FREED_ALLOCATIONS_KEPT || reserved.bytes > RESERVED_BYTES_MAX) {
        struct span oldest = reserved.spans[reserved.first++ % FREED_ALLOCATIONS_KEPT];
        reserved.bytes -= oldest.end - oldest.start;
        DRIVER(cuMemAddressFree, oldest.start, oldest.end - oldest.start);
    }
    reserved.spans[reserved.end++ % FREED_ALLOCATIONS_KEPT] = span;
    reserved.bytes += span.end - span.start;
    mutex_unlock(&reserved_mutex);
}

void guards_unmap(const struct padded *padded) {
    struct gpu_guards *gpu = &gpus[padded->allocation.gpu];
    size_t mapped_size = padded->held.end - padded->held.start;
    DRIVER(cuMemUnmap, padded->held.start, mapped_size);
    gpu->spent -= mapped_size - padded->allocation.size;
    keep_reserved((struct span){padded->held.start, padded->held.end + gpu->granule});
}
