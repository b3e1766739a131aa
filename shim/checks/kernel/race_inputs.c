#include "checks/kernel/race_inputs.h"

#include "checks/kernel/plan.h"

static void add_access(struct slice *slice, struct ptx_instruction *instruction) {
    struct ptx_access accesses[ACCESSES_MAX];
    size_t count = access_list(instruction, accesses);
    slice_add_instruction(slice, instruction);
    if (!count) return;
    const struct ptx_access *access = &accesses[count - 1];
    slice_add_operand(slice, access->address);
    slice_add_operand(slice, access->count);
    slice_add_operand(slice, access->is_waived);
    slice_add_operand(slice, access->lines.stride);
}

void race_inputs_find(struct pass *kernel) {
    struct slice slice = slice_begin(kernel->function);
    for (const struct pass *callee = kernel->all; callee < kernel; callee++) {
        FOR_EACH_INSTRUCTION(each, callee->function) slice.is_open |= ptx_is(each, "exit cp.async");
    }
    FOR_EACH_INSTRUCTION(each, kernel->function) {
        if (kernel->is_contested[each->position]) add_access(&slice, each);
        if (plan_ordering(kernel, each).by || ptx_is(each, "cp.async")) slice_add_instruction(&slice, each);
        slice_add_operand(&slice, ordering_of(each).object);
    }
    kernel->out->has_fixed_races = slice_close(&slice);
    kernel->out->race_inputs = slice.arguments;
    kernel->out->race_input_count = kernel->out->has_fixed_races ? slice.argument_count : 0;
}
