#include "stack/libraries.h"

#include <stdatomic.h>

#include "process/lock.h"
#include "util/map.h"

enum { RECENT = 8 };

static const unsigned CLASSIFIED = 1U << 31;

static struct map hiding, by_stack, housekeeping_starts, housekeeping_ends; /* under the lock */

bool libraries_caller(const struct raw_stack *stack, struct module *module) {
    for (size_t i = 0; stack && i < stack->depth && module_at(stack->addresses[i], module); i++) {
        if (!module_is_runtime(module->name)) return true;
    }
    return false;
}

static unsigned classify(const struct raw_stack *stack) {
    struct module module;
    if (!libraries_caller(stack, &module)) return 0;
    return library_traits(module.name) | (map_get(&hiding, module.start) ? LIBRARY_HIDES_RUNTIME : 0);
}

static unsigned look_up(const struct raw_stack *stack) {
    lock_acquire();
    uintptr_t known = (uintptr_t)map_get(&by_stack, (uintptr_t)stack);
    if (!known) map_put(&by_stack, (uintptr_t)stack, (void *)(known = classify(stack) | CLASSIFIED));
    lock_release();
    return known & ~CLASSIFIED;
}

unsigned libraries_of(const struct raw_stack *stack) {
    static THREAD_LOCAL struct recent {
        const struct raw_stack *stack;
        unsigned libraries;
    } recent[RECENT];
    if (!stack) return 0;
    struct recent *slot = &recent[stack->hash % RECENT];
    if (slot->stack != stack) *slot = (struct recent){stack, look_up(stack)};
    return slot->libraries;
}

static atomic_bool write_unseen;

void libraries_note_arrival(const struct module *module) {
    if (library_file_traits(module->name) & LIBRARY_WRITES_UNSEEN) write_unseen = true;
}

bool libraries_write_unseen(void) { return write_unseen; }

void libraries_note_hidden_runtime(const struct module *module) {
    lock_acquire();
    map_put(&hiding, module->start, &hiding);
    lock_release();
}

void libraries_note_housekeeping(uintptr_t module_start, uintptr_t start, uintptr_t end) {
    lock_acquire();
    if (map_put(&housekeeping_starts, module_start, (void *)start))
        map_put(&housekeeping_ends, module_start, (void *)end);
    lock_release();
}

bool libraries_in_housekeeping(const struct raw_stack *stack, const struct module *module) {
    lock_acquire();
    uintptr_t start = (uintptr_t)map_get(&housekeeping_starts, module->start);
    uintptr_t end = (uintptr_t)map_get(&housekeeping_ends, module->start);
    lock_release();
    for (size_t i = 0; i < stack->depth; i++) {
        if (stack->addresses[i] >= start && stack->addresses[i] < end) return true;
    }
    return false;
}
