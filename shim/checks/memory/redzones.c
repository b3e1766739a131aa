#include "checks/memory/redzones.h"

#include <stdlib.h>

#include "checks/memory/fills.h"
#include "checks/memory/guards.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/lock.h"
#include "process/settings.h"
#include "stack/libraries.h"
#include "state/allocation_calls.h"
#include "state/streams.h"
#include "util/map.h"

enum { SIZE_AT = 1, PITCH_AT = 1, WIDTH_AT = 2, HEIGHT_AT = 3, ELEMENT_AT = 4 };

/* The memory that zones take cannot be given back while their allocations live. So the pages of front zones get this
 * share of the GPU, and so do the other zones that take more than a little. */
enum { SHARE_OF_GPU = 32, LITTLE_BYTES = 8 << 10, COSTLY_BYTES_ALLOWED = 8 << 20 };

static const uint64_t ALLOCATION_BYTES_MAX = UINT64_C(1) << 46;

static struct map limited_pools; /* under the lock */

/* The pitch that the driver would choose, or 0 where it would refuse. */
static size_t pitch_for(const struct call *call, const struct gpu *gpu) {
    unsigned element = (unsigned)call_word(call, ELEMENT_AT);
    int alignment = contexts_gpu_attribute(gpu, DEVICE_TEXTURE_ALIGNMENT);
    bool is_valid = (element == 4 || element == 8 || element == 16) && call_pointer(call, PITCH_AT) && alignment > 0;
    return is_valid ? rounded_up(call_word(call, WIDTH_AT), (uint64_t)alignment) : 0;
}

static size_t share_of(const struct allocation *allocation) {
    size_t total = 0;
    DRIVER(cuDeviceTotalMem_v2, &total, allocation->gpu);
    return total / SHARE_OF_GPU;
}

static size_t back_bytes_of(const struct allocation *allocation) {
    return allocation->pooled & POOLED_IS_SEGMENT ? 0 : padded_back_bytes(allocation->size);
}

/* What its zones take besides a front page, or 0 if that is little. */
static size_t costly_bytes_of(const struct allocation *allocation) {
    size_t size = padded_alignment(allocation) % GPU_PAGE + allocation->size + back_bytes_of(allocation);
    size_t extra = padded_bytes_taken(allocation, size) - padded_bytes_taken(allocation, allocation->size);
    return extra > LITTLE_BYTES ? extra : 0;
}

/* The room before the allocation, which keeps its alignment. A large allocation without any still starts at a page. */
static size_t room_in_front(struct padded *padded) {
    size_t alignment = padded_alignment(&padded->allocation);
    if (alignment < GPU_PAGE) return alignment;
    if (padded->table->front_pages >= share_of(&padded->allocation) / GPU_PAGE) {
        coverage_add_loss(1, "their front zones would take too much memory", "writes before some large allocations");
        return 0;
    }
    padded->has_front_page = true;
    padded->table->front_pages++;
    return alignment;
}

/* The driver's own call, for more bytes or more rows. The zones at the ends of a segment are those of its pieces. */
static int allocate_larger(struct call *call, struct padded *padded, size_t pitch) {
    struct allocation *allocation = &padded->allocation;
    size_t room = room_in_front(padded);
    bool is_segment = allocation->pooled & POOLED_IS_SEGMENT;
    size_t back = back_bytes_of(allocation);
    size_t size = room + allocation->size + back;
    size_t rows = pitch ? (size + pitch - 1) / pitch : 0;
    int code = pitch ? call_real_with(call, HEIGHT_AT, rows) : call_real_with(call, SIZE_AT, size);
    if (code != CODE_SUCCESS) return code;
    if (pitch) {
        pitch = *(const size_t *)call_pointer(call, PITCH_AT);
        size = pitch * rows;
        allocation->size = pitch * call_word(call, HEIGHT_AT);
    }
    uintptr_t start = *(const uintptr_t *)call_pointer(call, 0);
    padded->held = (struct span){start, start + size};
    allocation->start = room ? rounded_up(start + ZONE_BYTES, room) : start;
    if (room && is_segment) allocation->pooled |= POOLED_HAS_ROOM;
    padded->front_bytes = room && !is_segment ? ZONE_BYTES : 0;
    padded->back_bytes = (uint16_t)min_u64(back, padded->held.end - allocation_end(allocation));
    return code;
}

int redzones_on_pool_create(struct op *op) {
    struct call *call = op->call;
    int code = op_next(op);
    if (code != CODE_SUCCESS) return code;
    const struct pool_properties *properties = call_pointer(call, 1);
    lock_acquire();
    map_put(&limited_pools, *(uintptr_t *)call_pointer(call, 0), (void *)properties->size_max);
    lock_release();
    return code;
}

/* The allocation's pool, if its allocations can have zones; else null. */
static void *fit_pool(uintptr_t address, const struct gpu *gpu) {
    struct allocation known;
    uint64_t handle_types = 0;
    void *pool = NULL;
    DRIVER(cuPointerGetAttributes, 2, (int[]){POINTER_HANDLE_TYPES, POINTER_POOL}, (void *[]){&handle_types, &pool},
           (const void *)address);
    lock_acquire();
    bool is_limited = map_get(&limited_pools, (uintptr_t)pool);
    lock_release();
    return allocation_calls_ask_driver(address, &known) && known.gpu == gpu->index && !handle_types && !is_limited
               ? pool
               : NULL;
}

static void give_up(const struct padded *padded, void *stream) {
    if (padded->is_guarded) {
        guards_unmap(padded);
    } else if (stream) {
        DRIVER(cuMemFreeAsync, padded->held.start, stream);
    } else {
        DRIVER(cuMemFree_v2, padded->held.start);
    }
}

/* Only the driver knows where a pool's memory lies. During a capture, it alone knows whether to allow the call. */
static int obtain(struct call *call, struct padded *padded, void *stream, bool wants_guard, size_t pitch) {
    const struct gpu *gpu = padded->context->gpu;
    if (wants_guard && !stream && captures_are_open()) {
        coverage_add_gap("a capture was in progress", "guards for some allocations, which got red zones");
    } else if (wants_guard && !stream && guards_map(padded)) {
        if (pitch) *(size_t *)call_pointer(call, PITCH_AT) = pitch;
        return CODE_SUCCESS;
    }
    int code = allocate_larger(call, padded, pitch);
    if (code != CODE_SUCCESS || !stream) return code;
    struct padded pooled = *padded;
    padded->pool = fit_pool(padded->held.start, gpu);
    if (!padded->pool) {
        coverage_add_gap("their pool has a size limit, can be exported, or lies outside the stream's GPU",
                         SOME_ALLOCATIONS);
        padded->allocation.start = 0;
    }
    if (!padded->allocation.start || (wants_guard && guards_map(padded))) give_up(&pooled, stream);
    return code;
}

static void stop_watching(struct padded *padded) {
    zone_table_lock();
    zone_table_remove(padded);
    zone_table_unlock();
}

/* The padding of a pitched allocation's rows gets no pattern. */
static struct fill fill_for(const struct call *call, const struct allocation *allocation) {
    bool is_pitched = allocation->kind == ALLOCATION_PITCHED;
    return (struct fill){{allocation->start, allocation_end(allocation)},
                         PATTERN_UNWRITTEN,
                         is_pitched ? *(const size_t *)call_pointer(call, PITCH_AT) : 0,
                         is_pitched ? call_word(call, WIDTH_AT) : 0,
                         0};
}

void redzones_fill_unwritten(const struct call *call, struct zone_table *table, const struct allocation *allocation,
                             void *stream) {
    struct fill fills[FILLS_AT_ONCE] = {fill_for(call, allocation)};
    bool is_filled = stream && scanner_fill(&table->scanner, stream, fills, 1);
    if (!stream) {
        zone_table_lock();
        fills->cancelled = scanner_begin_fresh(&table->scanner);
        is_filled =
            fills->cancelled && scanner_fill(&table->scanner, NULL, fills, 1) && scanner_end_fresh(&table->scanner);
        zone_table_unlock();
    }
    if (is_filled) coverage_add_fill(FILL_FRESH);
    if (!is_filled) coverage_add_gap("the GPU could not fill them in time", "uninit for some allocations");
}

/* A kernel that runs already can be told of the allocation through memory. */
static bool can_be_written_unseen(void) {
    FOR_EACH_STREAM(stream) {
        if (!history_is_idle(&stream->history)) history_read_progress(&stream->history);
        if (!history_is_idle(&stream->history)) return true;
    }
    return libraries_write_unseen();
}

static void fill(const struct call *call, struct padded *padded, void *stream) {
    bool is_fresh = settings_fill_unwritten();
    if (stream) {
        if (zone_table_fill_in_order(padded, stream, is_fresh)) return;
        coverage_add_gap("their red zones could not be filled", SOME_ALLOCATIONS);
        return stop_watching(padded);
    }
    struct fill inside = fill_for(call, &padded->allocation);
    bool can_wait = !padded->allocation.pooled && !can_be_written_unseen();
    zone_table_lock();
    padded->pitch = inside.pitch;
    padded->width = inside.width;
    fills_put_off(padded, UNFILLED_ZONES | (is_fresh ? UNFILLED_FRESH : 0) | (can_wait ? UNFILLED_FOR_LONG : 0));
    zone_table_unlock();
    if (!can_wait) fills_flush();
}

static struct padded *new_record(struct zone_table *table, const struct allocation *allocation, bool wants_guard) {
    size_t costly = wants_guard ? 0 : costly_bytes_of(allocation);
    if (costly && table->costly_bytes + costly > max_u64(share_of(allocation), COSTLY_BYTES_ALLOWED)) {
        coverage_add_loss(1, "their red zones would take too much memory", SOME_ALLOCATIONS);
        return NULL;
    }
    struct padded *padded = calloc(1, sizeof *padded);
    zone_table_lock();
    bool has_slots = padded && zone_table_add(table, padded);
    zone_table_unlock();
    if (has_slots) {
        padded->allocation = *allocation;
        padded->costly_bytes = (uint32_t)costly;
        table->costly_bytes += costly;
        return padded;
    }
    coverage_add_loss(1, "too many are live at once", SOME_ALLOCATIONS);
    free(padded);
    return NULL;
}

int redzones_allocate(struct call *call, struct zone_table *table, void *stream, bool wants_guard,
                      struct allocation *allocation) {
    const struct context *context = table->scanner.context;
    size_t pitch = allocation->kind == ALLOCATION_PITCHED ? pitch_for(call, context->gpu) : 0;
    allocation->size = call_word(call, SIZE_AT);
    if (allocation->kind == ALLOCATION_PITCHED &&
        __builtin_mul_overflow(pitch, call_word(call, HEIGHT_AT), &allocation->size)) {
        return CODE_SUCCESS;
    }
    allocation->gpu = (int16_t)context->gpu->index;
    allocation->owner = stream ? NULL : context;
    bool is_sensible = call_pointer(call, 0) && allocation->size > 0 && allocation->size < ALLOCATION_BYTES_MAX;
    struct padded *padded = is_sensible ? new_record(table, allocation, wants_guard) : NULL;
    if (!padded) return CODE_SUCCESS;

    int code = obtain(call, padded, stream, wants_guard, pitch);
    bool is_obtained = code == CODE_SUCCESS && padded->allocation.start;
    if (is_obtained && !(padded->held.end >> SLOT_ADDRESS_BITS) && padded_add(padded)) {
        fill(call, padded, stream);
        *allocation = padded->allocation;
        *(uintptr_t *)call_pointer(call, 0) = allocation->start;
        return code;
    }
    if (is_obtained) give_up(padded, stream);
    stop_watching(padded);
    free(padded);
    return code;
}
