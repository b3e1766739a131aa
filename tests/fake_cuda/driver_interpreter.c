/* The fake driver: runs one thread's instructions. */
#include <stdio.h>
#include <stdlib.h>

#include "machine.h"

void interpret_fail(const char *what) {
    fprintf(stderr, "the fake driver cannot run %s\n", what);
    abort();
}

static void jump(struct thread *thread, const struct step *step, uint64_t position) {
    thread->frame->next = &thread->frame->routine->steps[position];
    if (thread->frame->next <= step && --thread->fuel <= 0) thread_becomes(thread, YIELDS);
}

static void jump_by_table(struct thread *thread, const struct step *step) {
    const struct step *table = &thread->frame->routine->steps[value_at(thread, step, 1)];
    uint32_t index = value_at(thread, step, 0);
    if (index >= table->operand_count) fault(FAULT_INSTRUCTION);
    jump(thread, step, value_at(thread, table, index));
}

/* Either side can be a list of equal parts. */
static void move(struct thread *thread, const struct step *step) {
    const struct operand *to = step->operands;
    const struct operand *from = operand_at(step, 1);
    size_t bits = step->type.bits * step->type.parts;
    if (to->kind != IS_LIST && from->kind != IS_LIST)
        return assign(thread, to, value_of(thread, from) & low_bits(bits));
    if (to->kind == from->kind) interpret_fail(step->instruction->opcode);
    uint64_t value = 0;
    for (size_t i = 0, width = bits / item_count(from); i < item_count(from); i++)
        value |= (value_of(thread, item_at(from, i)) & low_bits(width)) << i * width;
    for (size_t i = 0, width = bits / item_count(to); i < item_count(to); i++)
        assign(thread, item_at(to, i), value >> i * width & low_bits(width));
}

/* The second result is the opposite comparison, or that of the upper halves. */
static void set_predicates(struct thread *thread, const struct step *step) {
    uint64_t a = value_at(thread, step, 1);
    uint64_t b = value_at(thread, step, 2);
    bool other = value_at(thread, step, 3);
    bool first = arithmetic_compare(step, a, b);
    bool second = step->source.parts == 2 ? arithmetic_compare(step, a >> 16, b >> 16) : !first;
    assign_results(thread, step, arithmetic_join(step, first, other), arithmetic_join(step, second, other));
}

static uint64_t convert_address(const struct thread *thread, const struct step *step) {
    if (!HAS(step, to)) return address_at(thread, step, 1, 0);
    uint64_t address = value_at(thread, step, 1);
    return spaces_generic(step->spaces[0], 0) ? (uint32_t)address : address;
}

static void compute(struct thread *thread, const struct step *step) {
    uint64_t operands[4] = {0};
    for (size_t i = 1; i < step->operand_count && i <= COUNT_OF(operands); i++)
        operands[i - 1] = value_of(thread, &step->operands[i]);
    if (step->operands->kind == IS_LIST) interpret_fail(step->instruction->opcode);
    assign(thread, step->operands, arithmetic_compute(step, operands, &thread->carry));
}

static void execute(struct thread *thread, const struct step *step) {
    switch (step->opcode) {
    case OP_NOTHING:
        return;
    case OP_UNKNOWN:
        interpret_fail(step->instruction->opcode);
    case OP_bra:
        return jump(thread, step, step->operands->number);
    case OP_brx:
        return jump_by_table(thread, step);
    case OP_call:
        return calls_enter(thread, step);
    case OP_ret:
        return calls_return(thread);
    case OP_exit:
        return thread_becomes(thread, HAS_EXITED);
    case OP_trap:
        fault(FAULT_TRAP);
    case OP_nanosleep:
        machine.time += (uint32_t)value_at(thread, step, 0);
        return thread_becomes(thread, SLEEPS);
    case OP_ld:
    case OP_ldu:
        return accesses_load(thread, step);
    case OP_st:
        return accesses_store(thread, step);
    case OP_atom:
    case OP_red:
        return accesses_update(thread, step);
    case OP_cp:
        return accesses_copy(thread, step);
    case OP_cvta:
        return assign(thread, step->operands, convert_address(thread, step));
    case OP_isspacep:
        return assign(thread, step->operands, spaces_of(value_at(thread, step, 1)) == step->spaces[0]);
    case OP_bar:
    case OP_barrier:
        return HAS(step, warp) ? warps_reach(thread, step) : barriers_reach(thread, step);
    case OP_mbarrier:
        return mbarriers_execute(thread, step);
    case OP_activemask:
    case OP_shfl:
    case OP_vote:
    case OP_match:
    case OP_redux:
    case OP_elect:
        return warps_reach(thread, step);
    case OP_mov:
        return move(thread, step);
    case OP_setp:
        return set_predicates(thread, step);
    default:
        return compute(thread, step);
    }
}

void thread_run(struct thread *thread) {
    while (thread->state == RUNS) {
        const struct step *step = thread->frame->next++;
        if (value_of(thread, &step->guard)) execute(thread, step);
    }
}
