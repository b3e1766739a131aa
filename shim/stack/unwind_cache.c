#include "stack/unwind_cache.h"

#include <stdlib.h>

#include "arch/frame.h"
#include "process/budget.h"
#include "process/module.h"
#include "process/thread_memory.h"
#include "util/hash.h"

enum { BUCKETS = 1024, WAYS_MAX = 64 };

struct cached_stack {
    struct cached_stack *next;
    struct cached_stack *successor; /* the one that was used after it last time, or null */
    const struct api_args *entry;   /* its address: slots are only read on the stack on which they were found */
    const struct raw_stack *stack;
    uint32_t caller; /* the low half */
    uint32_t depth;
    struct {
        uint32_t word;     /* the slot, in words above `entry` */
        uint32_t low_half; /* of its return address */
    } frames[];
};

struct cached_stacks {
    uint64_t generation;
    size_t size;
    struct cached_stack *last_used;
    struct cached_stack *buckets[BUCKETS];
};

static THREAD_LOCAL void *own;

COLD static void clear(void *data) {
    struct cached_stacks *cached_stacks = data;
    for (size_t i = 0; cached_stacks->size && i < BUCKETS; i++) {
        for (struct cached_stack *cached_stack; (cached_stack = cached_stacks->buckets[i]); free(cached_stack)) {
            cached_stacks->buckets[i] = cached_stack->next;
        }
    }
    budget_give_back(BUDGET_UNWIND_CACHE, cached_stacks->size);
    cached_stacks->size = 0;
    cached_stacks->last_used = NULL;
}

/* Each return address that matches fixes its frame's size, and with it the place of the next one. The first that does
 * not match can be any word of a live frame, such as one that a sanitizer keeps between variables. */
__attribute__((no_sanitize("address", "thread"))) static bool matches(const struct cached_stack *cached_stack,
                                                                      const struct api_args *entry) {
    if (cached_stack->entry != entry || cached_stack->caller != (uint32_t)entry->caller) return false;
    const uintptr_t *words = (const uintptr_t *)entry;
    for (size_t i = 0; i < cached_stack->depth; i++) {
        if ((uint32_t)words[cached_stack->frames[i].word] != cached_stack->frames[i].low_half) return false;
    }
    return true;
}

/* False if the frames are not one plain run up the stack. */
static bool describe(struct cached_stack *cached_stack, const struct raw_stack *stack, const uintptr_t *const *slots) {
    const uintptr_t *words = (const uintptr_t *)cached_stack->entry;
    const uintptr_t *previous = words;
    for (size_t i = 0; i < stack->depth; i++) {
        if (slots[i] <= previous || slots[i] - words > UINT32_MAX) return false;
        if (frame_return_address(slots[i]) != stack->addresses[i] + 1) return false;
        cached_stack->frames[cached_stack->depth].word = (uint32_t)(slots[i] - words);
        cached_stack->frames[cached_stack->depth++].low_half = (uint32_t)*slots[i];
        previous = slots[i];
    }
    return cached_stack->depth > 0;
}

COLD static const struct raw_stack *unwind(struct cached_stacks *cached_stacks, size_t bucket,
                                           const struct api_args *entry) {
    struct raw_stack stack;
    const uintptr_t *slots[RAW_STACK_DEPTH];
    stack_capture_slots(&stack, entry, slots);
    const struct raw_stack *kept = stack_keep(&stack);
    if (!cached_stacks) return kept;

    size_t size = sizeof(struct cached_stack) + stack.depth * sizeof *((struct cached_stack *)0)->frames;
    if (!budget_take(BUDGET_UNWIND_CACHE, size)) {
        clear(cached_stacks);
        return kept;
    }
    struct cached_stack *cached_stack = malloc(size);
    if (cached_stack)
        *cached_stack =
            (struct cached_stack){cached_stacks->buckets[bucket], NULL, entry, kept, (uint32_t)entry->caller, 0};
    if (cached_stack && describe(cached_stack, &stack, slots)) {
        cached_stacks->buckets[bucket] = cached_stack;
        cached_stacks->size += size;
    } else {
        free(cached_stack);
        budget_give_back(BUDGET_UNWIND_CACHE, size);
    }
    return kept;
}

/* A loop makes its calls in the same order each time, and evicts what it is not using. */
static const struct raw_stack *use(struct cached_stacks *cached_stacks, struct cached_stack *cached_stack) {
    if (cached_stacks->last_used) cached_stacks->last_used->successor = cached_stack;
    cached_stacks->last_used = cached_stack;
    if (cached_stack->successor)
        prefetch(cached_stack->successor, sizeof *cached_stack + cached_stack->depth * sizeof *cached_stack->frames);
    return cached_stack->stack;
}

const struct raw_stack *unwind_cache_stack(const struct api_args *entry, const void *clue) {
    struct cached_stacks *cached_stacks = thread_memory(&own, sizeof *cached_stacks, clear);
    if (!cached_stacks) return unwind(NULL, 0, entry);
    if (cached_stacks->generation != module_generation()) {
        clear(cached_stacks);
        cached_stacks->generation = module_generation();
    }
    struct cached_stack *expected = cached_stacks->last_used ? cached_stacks->last_used->successor : NULL;
    if (expected && matches(expected, entry)) return use(cached_stacks, expected);
    size_t bucket = hash_mix(hash_mix((uintptr_t)entry, entry->caller), (uintptr_t)clue) % BUCKETS;
    struct cached_stack *cached_stack = cached_stacks->buckets[bucket];
    for (int way = 0; cached_stack && way < WAYS_MAX; way++, cached_stack = cached_stack->next) {
        if (matches(cached_stack, entry)) return use(cached_stacks, cached_stack);
    }
    return unwind(cached_stacks, bucket, entry);
}
