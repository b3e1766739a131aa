/* The table of allocations beside a model: a plain list of live blocks, and a log of every free. */
#include "property.h"
#include "track/blocks.h"

enum { SEEDS = 8, STEPS = 20000, SPACE = 512, LARGEST = 24 };

static const struct context owners[2];

static struct {
    struct block live[SPACE + 1]; /* by its start */
    struct {
        struct block block; /* of size 0 once the free is undone */
        uint64_t clock;
    } freed[SEEDS * (STEPS + SPACE)];
    size_t freed_count;
    uint64_t clock;
} model;

static bool same(const struct block *a, const struct block *b) {
    return a->start == b->start && a->size == b->size && a->kind == b->kind && a->owner == b->owner &&
           a->extra_opens == b->extra_opens;
}

static bool touches(const struct block *block, uintptr_t start, uintptr_t end) {
    return block->size && start < end && block->start < end && start < block->start + block->size;
}

/* An IPC block that is opened again has the size that it had. */
static void add(uintptr_t start) {
    static const uint8_t kinds[] = {BLOCK_DEVICE, BLOCK_DEVICE, BLOCK_IPC, BLOCK_GRAPH};
    struct block block = {start, pick(LARGEST + 1), .owner = pick(3) ? &owners[pick(2)] : NULL, .kind = PICK(kinds)};
    bool reopens = model.live[start].size && model.live[start].kind == BLOCK_IPC && block.kind == BLOCK_IPC;
    if (reopens) block.size = model.live[start].size;
    blocks_add(&block);
    model.live[start].extra_opens += reopens;
    if (reopens || !block.size) return;
    for (size_t i = 0; i <= SPACE; i++) {
        if (touches(&model.live[i], start, start + block.size)) model.live[i] = (struct block){0};
    }
    model.live[start] = block;
}

static void log_free(struct block block) {
    if (block.kind == BLOCK_GRAPH) return;
    model.freed[model.freed_count].block = block;
    model.freed[model.freed_count++].clock = model.clock;
}

static void release(uintptr_t start, bool fails) {
    struct block *live = &model.live[start];
    struct freed_block freed = blocks_free(start, (struct release){.clock = ++model.clock});
    HOLDS(freed.block.size == live->size, "at %zu", start);
    if (!live->size) return;
    if (fails) blocks_undo_free(&freed);
    if (live->extra_opens) {
        live->extra_opens -= !fails;
        return;
    }
    log_free(fails ? (struct block){.kind = live->kind} : *live);
    if (!fails) *live = (struct block){0};
}

static void end_owner(const struct context *owner) {
    blocks_free_owned(owner, (struct release){.clock = ++model.clock});
    for (struct block *live = model.live; live <= model.live + SPACE; live++) {
        if (live->owner != owner) continue;
        log_free(*live);
        *live = (struct block){0};
    }
}

static void compare_range(uintptr_t start, uintptr_t end) {
    const struct block *lowest = NULL;
    const struct block *highest = NULL;
    for (size_t i = start > LARGEST ? start - LARGEST : 0; i < end && i <= SPACE; i++) {
        if (touches(&model.live[i], start, end)) highest = &model.live[i];
        if (!lowest) lowest = highest;
    }
    struct block found;
    HOLDS(blocks_find_lowest(start, end, &found) ? lowest && same(&found, lowest) : !lowest, "from %zu", start);
    HOLDS(blocks_find_highest(start, end, &found) ? highest && same(&found, highest) : !highest, "from %zu", start);
    if (end == start + 1) HOLDS(blocks_find(start, &found) ? lowest && same(&found, lowest) : !lowest, "at %zu", start);
}

static void compare_freed(uintptr_t address) {
    size_t oldest = model.freed_count - smaller(model.freed_count, FREED_BLOCKS_KEPT);
    size_t after = model.freed_count;
    while (after > oldest && !touches(&model.freed[after - 1].block, address, address + 1)) after--;
    struct freed_block found;
    HOLDS(blocks_find_freed(address, &found) == (after > oldest), "at %zu", address);
    if (after == oldest) return;
    HOLDS(same(&found.block, &model.freed[after - 1].block), "at %zu", address);
    HOLDS(found.release.clock == model.freed[after - 1].clock, "at %zu", address);
}

static void compare_visited(const struct block *block, void *count) {
    HOLDS(same(block, &model.live[block->start]), "at %zu", block->start);
    ++*(size_t *)count;
}

static void compare_all(void) {
    size_t live = 0;
    size_t visited = 0;
    for (size_t i = 0; i <= SPACE; i++) live += model.live[i].size > 0;
    blocks_visit(compare_visited, &visited);
    HOLDS(visited == live, "%zu and %zu", visited, live);
}

/* A step goes back to the last address often, so that blocks are reopened and freed, and not only replaced. */
Test(blocks, agree_with_a_plain_model_under_random_use) {
    FOR_EACH_SEED(SEEDS) {
        for (uintptr_t step = 0, at = 1; step < STEPS; step++) {
            if (pick(3) == 0) at = 1 + pick(SPACE);
            pick(2) ? add(at) : release(at, pick(4) == 0);
            if (pick(500) == 0) end_owner(&owners[pick(2)]);

            uintptr_t address = pick(SPACE + 2 * LARGEST);
            compare_range(address, address + (pick(2) ? 1 : pick(40)));
            compare_freed(address);
            if (step % 64 == 0) compare_all();
        }
    }
    cr_assert_gt(model.freed_count, 2 * FREED_BLOCKS_KEPT);
}
