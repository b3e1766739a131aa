/* The table of the memory that CUDA has given the program: every live block, and the last ones that were freed.
 * It has a lock of its own, calls no CUDA function, and is empty in a forked child. */
#pragma once

#include "stack/site.h"
#include "track/contexts.h"

enum { FREED_BLOCKS_KEPT = 4096, GPU_UNKNOWN = -1 };

enum block_kind {
    BLOCK_DEVICE,
    BLOCK_PITCHED,
    BLOCK_MANAGED,
    BLOCK_PINNED,
    BLOCK_REGISTERED,
    BLOCK_STREAM_ORDERED,
    BLOCK_VIRTUAL, /* one mapping */
    BLOCK_IPC,
    BLOCK_GRAPH, /* each launch of its graph allocates it anew, so it is never known to be freed */
    BLOCK_OTHER, /* not in the table: the driver knows it, but no call that we saw returned it */
    BLOCK_KINDS,
};

struct block {
    uintptr_t start;
    size_t size;
    struct site allocated;
    const struct context *owner; /* whose end frees it, or null */
    uint32_t extra_opens;        /* of an IPC block, each of which takes a close */
    int16_t gpu;
    uint8_t kind;
    bool on_host; /* the host can read it */
};

struct release {
    struct site site;
    const char *call;
    uint64_t clock; /* history_clock at that moment */
};

struct freed_block {
    struct block block;
    struct release release;
    uint64_t number; /* counts up from 1 */
};

static inline uintptr_t block_end(const struct block *block) { return block->start + block->size; }

/* It takes the place of any that it overlaps, whose end we must have missed. */
void blocks_add(const struct block *block);

/* Frees the block that starts there, and returns it; one of size 0 if there is none. Call it before the real call,
 * which lets another thread get the same address, and undo it if that fails. */
struct freed_block blocks_free(uintptr_t start, struct release release);
void blocks_undo_free(const struct freed_block *freed);

void blocks_free_owned(const struct context *owner, struct release release);

/* The live block that holds the address. Safe in the handler of a fault, as is the next. */
bool blocks_find(uintptr_t address, struct block *found);

/* The block that held the address and was freed last. Its address may have been used again since. */
bool blocks_find_freed(uintptr_t address, struct freed_block *found);

/* Whether that would miss a block that was freed at this time of history_clock, or later. */
bool blocks_forgot_free_since(uint64_t clock);

/* The lowest, or the highest, live block that has a byte in [start, end). */
bool blocks_find_lowest(uintptr_t start, uintptr_t end, struct block *found);
bool blocks_find_highest(uintptr_t start, uintptr_t end, struct block *found);

/* Shows each live block to `visit`, which must not use the table. */
void blocks_visit(void (*visit)(const struct block *block, void *data), void *data);
