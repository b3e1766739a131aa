#include "state/allocation_calls.h"

#include "process/driver.h"
#include "stack/libraries.h"
#include "state/pieces.h"
#include "state/streams.h"

bool allocation_calls_ask_driver(uintptr_t address, struct allocation *allocation) {
    static const int asked[] = {POINTER_MEMORY_TYPE, POINTER_IS_MANAGED, POINTER_DEVICE, POINTER_RANGE_START,
                                POINTER_RANGE_SIZE};
    unsigned type = MEMORY_UNKNOWN;
    unsigned is_managed = 0;
    int gpu = GPU_UNKNOWN;
    uintptr_t start = 0;
    size_t size = 0;
    void *values[] = {&type, &is_managed, &gpu, &start, &size};
    int code = DRIVER(cuPointerGetAttributes, COUNT_OF(asked), asked, values, (const void *)address);
    if (code != CODE_SUCCESS || type == MEMORY_UNKNOWN) return false;
    allocation->start = start;
    allocation->size = size;
    allocation->on_host = type == MEMORY_HOST || is_managed;
    allocation->gpu = (int16_t)(allocation->on_host ? GPU_UNKNOWN : gpu);
    return true;
}

static void give_to_current_context(struct allocation *allocation) {
    allocation->owner = contexts_allocating();
    if (allocation->owner && !allocation->on_host) allocation->gpu = (int16_t)allocation->owner->gpu->index;
}

/* A pool or a mapping can lie on any GPU or on the host, and outlives every context. */
static void ask_where_it_lies(struct allocation *allocation) {
    struct allocation known;
    if (!allocation_calls_ask_driver(allocation->start, &known)) return;
    allocation->gpu = known.gpu;
    allocation->on_host = known.on_host;
}

/* Where a pool gets its memory from another, it is that one's segment, of which nothing is known. */
unsigned allocation_calls_pooling(struct site site) {
    return pieces_is_allocator(site.native) && libraries_of(site.native) & LIBRARY_FRAMEWORK ? POOLED_IS_SEGMENT : 0;
}

static struct allocation read_allocation(const struct call *call, struct site site) {
    enum allocation_kind kind = call->hook->variant;
    bool is_given = kind == ALLOCATION_REGISTERED || kind == ALLOCATION_VIRTUAL;
    struct allocation allocation = {
        .start = is_given ? call_word(call, 0) : *(const uintptr_t *)call_pointer(call, 0),
        .size = call_word(call, 1),
        .allocated = site,
        .gpu = GPU_UNKNOWN,
        .kind = kind,
        .pooled = allocation_calls_pooling(site),
        .on_host = kind == ALLOCATION_MANAGED || kind == ALLOCATION_PINNED || kind == ALLOCATION_REGISTERED,
    };
    if (kind == ALLOCATION_PITCHED) allocation.size = *(const size_t *)call_pointer(call, 1) * call_word(call, 3);
    if (kind == ALLOCATION_STREAM_ORDERED && captures_include(streams_argument(call))) {
        allocation.kind = ALLOCATION_GRAPH;
    } else if (kind == ALLOCATION_STREAM_ORDERED || kind == ALLOCATION_VIRTUAL) {
        ask_where_it_lies(&allocation);
    } else {
        give_to_current_context(&allocation);
    }
    if (kind == ALLOCATION_IPC && !allocation_calls_ask_driver(allocation.start, &allocation)) allocation.size = 0;
    return allocation;
}

int allocation_calls_allocate(struct call *call, struct allocation *made) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    *made = read_allocation(call, made->allocated);
    if (made->start) allocations_add(made);
    return code;
}

int allocation_calls_on_allocate(struct call *call) {
    return allocation_calls_allocate(call, &(struct allocation){.allocated = site_of(call, NULL)});
}

struct release allocation_calls_release(const struct call *call) {
    return (struct release){site_of(call, NULL), call_name(call->outermost), history_clock()};
}

int allocation_calls_free_by(struct call *call, call_handler *free_it) {
    struct pending_free pending = allocations_begin_free(call_word(call, 0), allocation_calls_release(call));
    if (pending.record && pending.record->pooled & POOLED_HAS_PIECES)
        pieces_forget(pending.record->start, allocation_end(pending.record));
    int code = free_it(call);
    allocations_end_free(pending, code == CODE_SUCCESS);
    return code;
}

int allocation_calls_on_free(struct call *call) { return allocation_calls_free_by(call, call_real); }

/* The addresses stay reserved, so no other thread can get them meanwhile. */
int allocation_calls_on_unmap(struct call *call) {
    pieces_forget(call_word(call, 0), call_word(call, 0) + call_word(call, 1));
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    struct release release = allocation_calls_release(call);
    uintptr_t end = call_word(call, 0) + call_word(call, 1);
    struct allocation allocation;
    for (uintptr_t at = call_word(call, 0); allocations_find_lowest(at, end, &allocation);
         at = allocation_end(&allocation)) {
        allocations_end_free(allocations_begin_free(allocation.start, release), true);
    }
    return code;
}

void allocation_calls_end_with(const struct call *call, const struct context *context) {
    pieces_forget_owned(context);
    allocations_free_owned(context, allocation_calls_release(call));
}
