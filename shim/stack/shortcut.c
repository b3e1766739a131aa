#include "stack/shortcut.h"

#include <stdlib.h>

#include "core/budget.h"
#include "core/hash.h"
#include "core/module.h"
#include "core/thread_memory.h"

enum { BUCKETS = 1024, WAYS_MAX = 64 };

struct shortcut {
    struct shortcut *next;
    struct shortcut *successor;   /* the one that was used after it last time, or null */
    const struct api_args *entry; /* its address: slots are only read on the stack on which they were found */
    const struct raw_stack *stack;
    size_t depth;
    struct {
        uint32_t word;     /* the slot, in words above `entry` */
        uint32_t low_half; /* of its return address */
    } frames[];
};

struct shortcuts {
    uint64_t generation;
    size_t size;
    struct shortcut *last_used;
    struct shortcut *buckets[BUCKETS];
};

static THREAD_LOCAL void *own;

RARE static void clear(void *data) {
    struct shortcuts *shortcuts = data;
    for (size_t i = 0; shortcuts->size && i < BUCKETS; i++) {
        for (struct shortcut *shortcut; (shortcut = shortcuts->buckets[i]); free(shortcut)) {
            shortcuts->buckets[i] = shortcut->next;
        }
    }
    budget_give_back(BUDGET_SHORTCUTS, shortcuts->size);
    shortcuts->size = 0;
    shortcuts->last_used = NULL;
}

/* Each return address that matches fixes its frame's size, and with it the place of the next one. The first that does
 * not match can be any word of a live frame, such as one that a sanitizer keeps between variables. */
__attribute__((no_sanitize("address", "thread"))) static bool matches(const struct shortcut *shortcut,
                                                                      const struct api_args *entry) {
    if (shortcut->entry != entry) return false;
    const uintptr_t *words = (const uintptr_t *)entry;
    for (size_t i = 0; i < shortcut->depth; i++) {
        if ((uint32_t)words[shortcut->frames[i].word] != shortcut->frames[i].low_half) return false;
    }
    return true;
}

/* False if the frames are not one plain run up the stack. */
static bool describe(struct shortcut *shortcut, const struct raw_stack *stack, const uintptr_t *const *slots) {
    const uintptr_t *words = (const uintptr_t *)shortcut->entry;
    const uintptr_t *previous = words;
    for (size_t i = 0; i < stack->depth; i++) {
        if (slots[i] <= previous || slots[i] - words > UINT32_MAX || *slots[i] != stack->addresses[i] + 1) return false;
        shortcut->frames[shortcut->depth].word = (uint32_t)(slots[i] - words);
        shortcut->frames[shortcut->depth++].low_half = (uint32_t)*slots[i];
        previous = slots[i];
    }
    return shortcut->depth > 0;
}

RARE static const struct raw_stack *unwind(struct shortcuts *shortcuts, size_t bucket, const struct api_args *entry) {
    struct raw_stack stack;
    const uintptr_t *slots[RAW_STACK_DEPTH];
    stack_capture_slots(&stack, entry, slots);
    const struct raw_stack *kept = stack_keep(&stack);
    if (!shortcuts) return kept;

    size_t size = sizeof(struct shortcut) + stack.depth * sizeof *((struct shortcut *)0)->frames;
    if (!budget_take(BUDGET_SHORTCUTS, size)) {
        clear(shortcuts);
        return kept;
    }
    struct shortcut *shortcut = malloc(size);
    if (shortcut) *shortcut = (struct shortcut){shortcuts->buckets[bucket], NULL, entry, kept, 0};
    if (shortcut && describe(shortcut, &stack, slots)) {
        shortcuts->buckets[bucket] = shortcut;
        shortcuts->size += size;
    } else {
        free(shortcut);
        budget_give_back(BUDGET_SHORTCUTS, size);
    }
    return kept;
}

/* A loop launches in the same order each time, and evicts what it is not using. */
static const struct raw_stack *use(struct shortcuts *shortcuts, struct shortcut *shortcut) {
    if (shortcuts->last_used) shortcuts->last_used->successor = shortcut;
    shortcuts->last_used = shortcut;
    if (shortcut->successor)
        prefetch(shortcut->successor, sizeof *shortcut + shortcut->depth * sizeof *shortcut->frames);
    return shortcut->stack;
}

const struct raw_stack *shortcut_stack(const struct api_args *entry, const void *clue) {
    struct shortcuts *shortcuts = thread_memory(&own, sizeof *shortcuts, clear);
    if (!shortcuts) return unwind(NULL, 0, entry);
    if (shortcuts->generation != module_generation()) {
        clear(shortcuts);
        shortcuts->generation = module_generation();
    }
    size_t bucket = hash_mix(hash_mix((uintptr_t)entry, entry->caller), (uintptr_t)clue) % BUCKETS;
    struct shortcut *shortcut = shortcuts->buckets[bucket];
    for (int way = 0; shortcut && way < WAYS_MAX; way++, shortcut = shortcut->next) {
        if (matches(shortcut, entry)) return use(shortcuts, shortcut);
    }
    return unwind(shortcuts, bucket, entry);
}
