#include "ptx/ordering.h"

#include "ptx/blocks.h"

enum { STEPS_MAX = 64 };

static const struct ptx_operand *last_address(const struct ptx_instruction *instruction) {
    for (size_t i = instruction->operand_count; i-- > 0;) {
        if (instruction->operands[i].bracket == '[') return ptx_item(&instruction->operands[i], 0);
    }
    return NULL;
}

/* One that reduces has a result before its number, and a predicate at its end. */
static struct ordering of_barrier(const struct ptx_instruction *barrier) {
    bool reduces = ptx_has(barrier, "red");
    if (ptx_has(barrier, "warp")) return (struct ordering){BY_WARP, true, true, ptx_operand(barrier, 0)};
    if (ptx_has(barrier, "cluster"))
        return (struct ordering){BY_CLUSTER, ptx_has(barrier, "arrive"), ptx_has(barrier, "wait"), NULL};
    bool has_count = barrier->operand_count > (reduces ? 3 : 1);
    return (struct ordering){has_count ? BY_NAMED_BARRIER : BY_BLOCK, true, !ptx_has(barrier, "arrive"),
                             ptx_operand(barrier, reduces)};
}

struct ordering ordering_of(const struct ptx_instruction *instruction) {
    if (ptx_is(instruction, "bar barrier")) return of_barrier(instruction);
    if (ptx_is(instruction, "ldmatrix stmatrix wmma.load wmma.store"))
        return (struct ordering){BY_MATRIX, true, true, NULL};
    bool arrives = ptx_is(instruction, "mbarrier.arrive mbarrier.arrive_drop mbarrier.complete_tx cp.async.mbarrier") ||
                   (ptx_is(instruction, "cp.async.bulk") && strstr(instruction->opcode, ".mbarrier"));
    if ((arrives || ptx_is(instruction, "mbarrier.test_wait mbarrier.try_wait")) && last_address(instruction))
        return (struct ordering){BY_MBARRIER, arrives, !arrives, last_address(instruction)};
    if (ptx_is(instruction, "membar fence") && !strstr(instruction->opcode, "proxy"))
        return (struct ordering){BY_FENCE, .releases = true};
    if (!ptx_is(instruction, "ld st atom red") || !ptx_has(instruction, "acquire release acq_rel"))
        return (struct ordering){0};
    return (struct ordering){BY_FENCE, !ptx_has(instruction, "acquire"), !ptx_has(instruction, "release"), NULL};
}

const struct ptx_operand *ordering_mask(const struct ptx_instruction *instruction) {
    bool has_mask = ptx_is(instruction, "shfl vote match redux elect bar.warp") && ptx_has(instruction, "sync");
    return has_mask && instruction->operand_count ? &instruction->operands[instruction->operand_count - 1] : NULL;
}

bool ordering_reads_flag(const struct ptx_instruction *instruction) {
    if (ptx_is(instruction, "ld")) return ptx_has(instruction, "volatile relaxed acquire mmio cv");
    const struct ptx_operand *given = ptx_operand(instruction, 2);
    return ptx_is(instruction, "atom") &&
           (ptx_has(instruction, "cas exch or") || (given->kind == OPERAND_INTEGER && !given->number));
}

struct loop {
    size_t first, last;
    const struct ptx_users *users;
    int steps;
};

static bool decides(struct loop *loop, const struct ptx_instruction *instruction) {
    const struct ptx_operand *results = ptx_operand(instruction, 0);
    for (size_t i = 0; instruction->has_results && i < ptx_item_count(results); i++) {
        const struct ptx_register *result = ptx_plain(ptx_item(results, i));
        const struct ptx_users *users = result ? &loop->users[result->index] : &(struct ptx_users){0};
        for (size_t k = 0; k < users->count; k++) {
            const struct ptx_instruction *user = users->uses[k].instruction;
            if (user->position < loop->first || user->position > loop->last || ++loop->steps > STEPS_MAX) continue;
            size_t target = blocks_target(user);
            bool leaves_or_repeats = target <= user->position || target > loop->last;
            if (target == SIZE_MAX ? decides(loop, user) : leaves_or_repeats) return true;
        }
    }
    return false;
}

bool ordering_steers_loop(struct ptx_function *function, const struct ptx_users *users,
                          const struct ptx_instruction *instruction) {
    for (size_t at = instruction->position; instruction->block->may_repeat && at < function->instruction_count;) {
        at = function->instructions[at].block->end;
        size_t target = blocks_target(&function->instructions[at - 1]);
        if (target <= instruction->position && decides(&(struct loop){target, at - 1, users, 0}, instruction))
            return true;
    }
    return false;
}
