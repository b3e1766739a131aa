/* The fake driver: the values of special registers, and the addresses of variables. */
#include "machine.h"

/* Time passes only as it is read or slept away, so that runs repeat and waits for it are short. */
enum { TICKS_PER_READ = 1000, MULTIPROCESSORS = 132, WARP_SLOTS = 64 };

/* Where cooperative groups have their part of the shared memory below SHARED_START. */
enum { GROUPS_SCRATCH = 0x40 };

static uint32_t thread_index(const struct thread *thread, uint64_t axis) {
    uint32_t number = thread->number;
    for (uint64_t i = 0; i < axis; i++) number /= machine.shape.block[i];
    return number % machine.shape.block[axis];
}

static uint64_t special_value(const struct thread *thread, enum special special, uint64_t axis) {
    uint32_t lane = UINT32_C(1) << thread->number % WARP;
    switch (special) {
    case SPECIAL_tid:
        return thread_index(thread, axis);
    case SPECIAL_ntid:
        return machine.shape.block[axis];
    case SPECIAL_ctaid:
        return machine.block[axis];
    case SPECIAL_nctaid:
        return machine.shape.grid[axis];
    case SPECIAL_laneid:
        return thread->number % WARP;
    case SPECIAL_warpid:
        return thread->number / WARP;
    case SPECIAL_nwarpid:
        return WARP_SLOTS;
    case SPECIAL_nsmid:
        return MULTIPROCESSORS;
    case SPECIAL_lanemask_eq:
        return lane;
    case SPECIAL_lanemask_lt:
        return lane - 1;
    case SPECIAL_lanemask_le:
        return lane | (lane - 1);
    case SPECIAL_lanemask_gt:
        return ~(lane | (lane - 1));
    case SPECIAL_lanemask_ge:
        return ~(lane - 1);
    case SPECIAL_clock:
    case SPECIAL_clock64:
    case SPECIAL_globaltimer:
    case SPECIAL_globaltimer_lo:
        return machine.time += TICKS_PER_READ;
    case SPECIAL_globaltimer_hi:
        return machine.time >> 32;
    case SPECIAL_dynamic_smem_size:
        return machine.shape.shared_bytes;
    case SPECIAL_total_smem_size:
        return machine.program->dynamic_start - SHARED_START + machine.shape.shared_bytes;
    case SPECIAL_reserved_smem_offset_1:
        return GROUPS_SCRATCH;
    case SPECIAL_gridid:
        return machine.launches;
    default:
        return special == SPECIAL_cluster_nctarank;
    }
}

/* A variable gets its memory when it is first used, and the operand then becomes a constant. */
static uint64_t resolve(struct operand *operand) {
    operand->number += module_address(machine.program->module, operand->variable);
    operand->kind = IS_CONSTANT;
    return operand->number;
}

uint64_t rare_value_of(const struct thread *thread, const struct operand *operand) {
    switch (operand->kind) {
    case IS_NEGATED:
        return !thread->registers[operand->index];
    case IS_IN_FRAME:
        return thread->frame->base + operand->number;
    case IS_DYNAMIC_SHARED:
        return machine.program->dynamic_start + operand->number;
    case IS_GLOBAL:
        return resolve((struct operand *)operand);
    case IS_SPECIAL:
        return special_value(thread, operand->index, operand->number);
    default:
        interpret_fail(operand->kind == IS_UNKNOWN ? operand->text : step_of(thread)->instruction->opcode);
    }
}
