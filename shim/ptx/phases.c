#include "ptx/phases.h"

#include "ptx/blocks.h"
#include "ptx/ordering.h"

enum { STEPS_MAX = 1 << 22 };

struct flood {
    struct ptx_function *kernel;
    struct phase phase;
    size_t *reached_from; /* by position: one more than the start of the last phase that has it */
    size_t start;
};

static void reach(struct flood *flood, size_t position) {
    if (position >= flood->kernel->instruction_count || flood->reached_from[position] == flood->start + 1) return;
    flood->reached_from[position] = flood->start + 1;
    flood->phase.instructions[flood->phase.count++] = &flood->kernel->instructions[position];
}

bool phases_go_on_after(const struct ptx_instruction *instruction) {
    return ordering_of(instruction).by == BY_BLOCK ? ptx_is_guarded(instruction) : blocks_fall_through(instruction);
}

static void fill(struct flood *flood) {
    flood->phase.count = 0;
    reach(flood, flood->start);
    for (size_t i = 0; i < flood->phase.count; i++) {
        const struct ptx_instruction *each = flood->phase.instructions[i];
        if (phases_go_on_after(each)) reach(flood, each->position + 1);
        reach(flood, blocks_target(each));
        for (size_t k = 0; ptx_is(each, "brx") && k < flood->kernel->label_count; k++)
            reach(flood, flood->kernel->labels[k]->position);
    }
}

bool phases_visit(struct ptx_function *kernel, void (*visit)(const struct phase *phase, void *data), void *data) {
    size_t count = kernel->instruction_count;
    struct flood flood = {kernel, .phase.instructions = arena_alloc(kernel->arena, count, sizeof(void *)),
                          .reached_from = arena_alloc(kernel->arena, count, sizeof(size_t))};
    for (size_t steps = 0; flood.start < count; flood.start++) {
        if (flood.start && ordering_of(&kernel->instructions[flood.start - 1]).by != BY_BLOCK) continue;
        fill(&flood);
        if ((steps += flood.phase.count) > STEPS_MAX) return false;
        visit(&flood.phase, data);
    }
    return true;
}
