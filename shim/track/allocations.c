#include "track/allocations.h"

#include "core/driver.h"
#include "track/captures.h"
#include "track/streams.h"

bool allocations_ask_driver(uintptr_t address, struct block *block) {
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
    block->start = start;
    block->size = size;
    block->on_host = type == MEMORY_HOST || is_managed;
    block->gpu = (int16_t)(block->on_host ? GPU_UNKNOWN : gpu);
    return true;
}

static void give_to_current_context(struct block *block) {
    block->owner = contexts_allocating();
    if (block->owner && !block->on_host) block->gpu = (int16_t)block->owner->gpu->index;
}

/* A pool or a mapping can lie on any GPU or on the host, and outlives every context. */
static void ask_where_it_lies(struct block *block) {
    struct block known;
    if (!allocations_ask_driver(block->start, &known)) return;
    block->gpu = known.gpu;
    block->on_host = known.on_host;
}

static struct block read_block(const struct call *call) {
    enum block_kind kind = call->hook->variant;
    bool is_given = kind == BLOCK_REGISTERED || kind == BLOCK_VIRTUAL;
    struct block block = {
        .start = is_given ? call_word(call, 0) : *(const uintptr_t *)call_pointer(call, 0),
        .size = call_word(call, 1),
        .gpu = GPU_UNKNOWN,
        .kind = kind,
        .on_host = kind == BLOCK_MANAGED || kind == BLOCK_PINNED || kind == BLOCK_REGISTERED,
    };
    if (kind == BLOCK_PITCHED) block.size = *(const size_t *)call_pointer(call, 1) * call_word(call, 3);
    if (kind == BLOCK_STREAM_ORDERED && captures_include(streams_argument(call))) {
        block.kind = BLOCK_GRAPH;
    } else if (kind == BLOCK_STREAM_ORDERED || kind == BLOCK_VIRTUAL) {
        ask_where_it_lies(&block);
    } else {
        give_to_current_context(&block);
    }
    if (kind == BLOCK_IPC && !allocations_ask_driver(block.start, &block)) block.size = 0;
    block.allocated = site_of(call, NULL);
    return block;
}

int allocations_on_allocate(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    struct block block = read_block(call);
    if (block.start) blocks_add(&block);
    return code;
}

struct release allocations_release(const struct call *call) {
    return (struct release){site_of(call, NULL), call_name(call->outermost), history_clock()};
}

int allocations_free_by(struct call *call, call_handler *free_it) {
    struct freed_block freed = blocks_free(call_word(call, 0), allocations_release(call));
    int code = free_it(call);
    if (code != CODE_SUCCESS && freed.block.size) blocks_undo_free(&freed);
    return code;
}

int allocations_on_free(struct call *call) { return allocations_free_by(call, call_real); }

/* The addresses stay reserved, so no other thread can get them meanwhile. */
int allocations_on_unmap(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    struct release release = allocations_release(call);
    uintptr_t end = call_word(call, 0) + call_word(call, 1);
    struct block block;
    for (uintptr_t at = call_word(call, 0); blocks_find_lowest(at, end, &block); at = block_end(&block)) {
        blocks_free(block.start, release);
    }
    return code;
}

void allocations_end_with(const struct call *call, const struct context *context) {
    blocks_free_owned(context, allocations_release(call));
}
