#include "stack/capture.h"

#include <stdlib.h>
#include <unwind.h>

#include "core/hash.h"
#include "core/lock.h"
#include "core/map.h"
#include "core/module.h"

enum { LASTING_STACKS_MAX = 100000 };

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
    struct raw_stack *stack = data;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (address && !module_is_ours(address)) stack->addresses[stack->depth++] = address - !interrupted;
    return stack->depth < RAW_STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* backtrace() would load libgcc_s on its first call, which takes the loader's lock. */
void stack_capture(struct raw_stack *stack) {
    stack->depth = 0;
    _Unwind_Backtrace(add_frame, stack);
    uint64_t generation = hash_number(HASH_START, module_generation());
    stack->hash = hash_bytes(generation, stack->addresses, stack->depth * sizeof *stack->addresses);
}

const struct raw_stack *stack_capture_lasting(void) {
    static struct map stacks;
    struct raw_stack stack;
    stack_capture(&stack);

    lock_acquire();
    struct raw_stack *lasting = map_get(&stacks, stack.hash);
    if (!lasting && stacks.count < LASTING_STACKS_MAX && (lasting = malloc(sizeof *lasting))) {
        *lasting = stack;
        map_put(&stacks, stack.hash, lasting);
    }
    lock_release();
    return lasting;
}
