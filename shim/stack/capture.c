#include "stack/capture.h"

#include <unwind.h>

#include "arch/frame.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/module.h"
#include "stack/depot.h"
#include "util/hash.h"

/* The frames below the floor can be on another stack, at any address. The first above it is this close. */
enum { ENTRY_BYTES = 1024 };

struct walk {
    struct raw_stack *stack;
    uintptr_t floor;
    const uintptr_t **slots; /* or null */
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
    const struct walk *walk = data;
    struct raw_stack *stack = walk->stack;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (!address || module_is_ours(address)) return _URC_NO_REASON;
    if (stack->depth == 0 && walk->floor && _Unwind_GetCFA(context) - walk->floor > ENTRY_BYTES) return _URC_NO_REASON;
    if (walk->slots) walk->slots[stack->depth] = interrupted ? NULL : frame_return_slot(context);
    stack->addresses[stack->depth++] = address - !interrupted;
    return stack->depth < RAW_STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uint64_t hash_addresses(uint64_t hash, const struct raw_stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) hash = hash_mix(hash, stack->addresses[i]);
    return hash;
}

/* backtrace() would load libgcc_s on its first call. Before glibc 2.35 the unwinder walks the loader's list. */
void stack_capture_slots(struct raw_stack *stack, const void *floor, const uintptr_t *slots[RAW_STACK_DEPTH]) {
    stack->depth = stack->modules = 0;
    fork_guard_enter();
    _Unwind_Backtrace(add_frame, &(struct walk){stack, (uintptr_t)floor, slots});
    fork_guard_leave();
    stack->hash = hash_addresses(hash_mix(HASH_START, module_generation()), stack);
}

void stack_capture(struct raw_stack *stack) { stack_capture_slots(stack, NULL, NULL); }

void stack_capture_from(struct raw_stack *stack, uintptr_t instruction) {
    stack_capture(stack);
    size_t first = 0;
    while (first < stack->depth && stack->addresses[first] != instruction) first++;
    if (first == stack->depth) return;
    stack->depth -= first;
    memmove(stack->addresses, stack->addresses + first, stack->depth * sizeof *stack->addresses);
}

static _Unwind_Reason_Code find_signal(struct _Unwind_Context *context, void *data) {
    enum interruption *found = data;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    struct module module;
    if (interrupted) *found = INTERRUPTED_PROGRAM;
    if (*found == INTERRUPTED_NOTHING) return _URC_NO_REASON;
    if (!module_is_ours(address) && !(module_at(address, &module) && module_is_driver(module.name))) {
        return _URC_NO_REASON;
    }
    *found = INTERRUPTED_CUDA;
    return _URC_END_OF_STACK;
}

enum interruption stack_interruption(void) {
    enum interruption found = INTERRUPTED_NOTHING;
    _Unwind_Backtrace(find_signal, &found);
    return found;
}

static uint64_t hash_modules(const struct raw_stack *stack) {
    uint64_t hash = HASH_START;
    struct module module = {0};
    for (size_t i = 0; i < stack->depth; i++) {
        if (module_holds(&module, stack->addresses[i]) || !module_at(stack->addresses[i], &module)) continue;
        hash = hash_text(hash_mix(hash, module.start), module.name);
    }
    return hash;
}

const struct raw_stack *stack_keep(const struct raw_stack *stack) {
    uint64_t modules = hash_modules(stack);
    uint64_t hash = hash_addresses(modules, stack);
    size_t size = offsetof(struct raw_stack, addresses) + stack->depth * sizeof *stack->addresses;

    lock_acquire();
    const struct raw_stack *kept = depot_find(hash);
    struct raw_stack *copy = kept ? NULL : depot_add(hash, size);
    if (copy) {
        kept = memcpy(copy, stack, size);
        copy->hash = hash;
        copy->modules = modules;
    }
    lock_release();
    return kept;
}

bool stack_is_stale(const struct raw_stack *stack) { return stack->modules && stack->modules != hash_modules(stack); }
