/* The table of the memory that CUDA has given the program: every live allocation, and the last ones that were freed.
 * It has a lock of its own, calls no CUDA function, and is empty in a forked child. */
#pragma once

#include "stack/site.h"
#include "state/contexts.h"

enum { FREED_ALLOCATIONS_KEPT = 4096, GPU_UNKNOWN = -1 };

/* The driver gives an allocation of more than half of this whole pages of its own. */
enum { GPU_PAGE = 2 << 20 };

enum allocation_kind {
    ALLOCATION_DEVICE,
    ALLOCATION_PITCHED,
    ALLOCATION_MANAGED,
    ALLOCATION_PINNED,
    ALLOCATION_REGISTERED,
    ALLOCATION_STREAM_ORDERED,
    ALLOCATION_VIRTUAL, /* one mapping */
    ALLOCATION_IPC,
    ALLOCATION_GRAPH,  /* each launch of its graph allocates it anew, so it is never known to be freed */
    ALLOCATION_OTHER,  /* not in the table: the driver knows it, but no call that we saw returned it */
    ALLOCATION_TENSOR, /* these three are in state/pieces.h */
    ALLOCATION_ARRAY,
    ALLOCATION_PIECE,
    ALLOCATION_KINDS,
};

/* What an allocation is to a pool. */
enum pooled {
    POOLED_IS_SEGMENT = 1, /* a framework's allocator that we see has asked CUDA for it */
    POOLED_HAS_ROOM = 2,   /* before its start, for the front zone of its first piece */
    POOLED_HAS_PIECES = 4,
    POOLED_IS_REPLAYED = 8, /* a capture has used some */
};

struct allocation {
    uintptr_t start;
    size_t size;
    struct site allocated;
    const struct context *owner; /* whose end frees it, or null */
    uint32_t extra_opens;        /* of an IPC allocation, each of which takes a close */
    int16_t gpu;
    uint8_t kind;
    bool on_host : 1;   /* the host can read it */
    uint8_t pooled : 4; /* of enum pooled */
};

struct release {
    struct site site;
    const char *call;
    uint64_t clock; /* history_clock at that moment */
};

struct freed_allocation {
    struct allocation allocation;
    struct release release;
    uint64_t number; /* counts up from 1 */
};

static inline uintptr_t allocation_end(const struct allocation *allocation) {
    return allocation->start + allocation->size;
}

static inline bool allocation_is_piece(const struct allocation *allocation) {
    return allocation->kind >= ALLOCATION_TENSOR;
}

/* It takes the place of any that it overlaps, whose end we must have missed. */
void allocations_add(const struct allocation *allocation);

/* Adds these of enum pooled to the one that holds the address. */
void allocations_mark(uintptr_t address, unsigned pooled);

struct pending_free {
    struct allocation *record; /* out of the table, with its extensions; or null */
    uintptr_t still_open;      /* the start of an IPC allocation that has further opens, or 0 */
    uint64_t number;
};

/* Frees the allocation that starts there, if there is one. Begin before the real call, which lets another thread get
 * the same address. The end puts the allocation back unless that call has freed it. */
struct pending_free allocations_begin_free(uintptr_t start, struct release release);
void allocations_end_free(struct pending_free pending, bool is_freed);

void allocations_free_owned(const struct context *owner, struct release release);

/* The live allocation that holds the address. Safe in the handler of a fault, as is the next. */
bool allocations_find(uintptr_t address, struct allocation *found);

/* The allocation that held the address and was freed last. Its address may have been used again since. */
bool allocations_find_freed(uintptr_t address, struct freed_allocation *found);

/* The same among those that were freed before this time of history_clock. */
bool allocations_find_freed_before(uintptr_t address, uint64_t clock, struct freed_allocation *found);

/* The first allocation to hold the address from that time on, whether or not it is still live. */
bool allocations_find_as_of(uintptr_t address, uint64_t clock, struct allocation *found);

/* Grows with each change. */
uint64_t allocations_version(void);

/* Whether those would miss an allocation that was freed at this time of history_clock, or later. */
bool allocations_forgot_free_since(uint64_t clock);

/* The lowest, or the highest, live allocation that has a byte in [start, end). */
bool allocations_find_lowest(uintptr_t start, uintptr_t end, struct allocation *found);
bool allocations_find_highest(uintptr_t start, uintptr_t end, struct allocation *found);

/* It must not use the table, and can use the allocation's extensions. */
typedef void allocation_visitor(const struct allocation *allocation, void *data);

/* These show it each live allocation, or the one that holds the address. The second returns whether there is one. */
void allocations_visit(allocation_visitor *visit, void *data);
bool allocations_visit_one(uintptr_t address, allocation_visitor *visit, void *data);

/* Shows it the last that were freed, which have no extensions. */
void allocations_visit_freed(size_t most, allocation_visitor *visit, void *data);
