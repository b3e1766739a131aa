/* The instructions by which threads put their accesses in order. */
#pragma once

#include "ptx/users.h"

enum orderer {
    BY_NOTHING,
    BY_BLOCK, /* a barrier for all of its threads */
    BY_WARP,
    BY_MATRIX, /* an access that a whole warp makes as one */
    BY_NAMED_BARRIER,
    BY_MBARRIER,
    BY_CLUSTER,
    BY_FENCE,
};

struct ordering {
    enum orderer by;
    bool releases, acquires;
    const struct ptx_operand *object; /* a barrier's number, a warp's mask or an mbarrier's address */
};

struct ordering ordering_of(const struct ptx_instruction *instruction);

/* The mask of a warp's operation, or null. */
const struct ptx_operand *ordering_mask(const struct ptx_instruction *instruction);

static inline bool ordering_is_whole_warp(const struct ptx_operand *mask) {
    const struct ptx_instruction *only = ptx_only_definition(ptx_plain(mask));
    if (only && ptx_is(only, "mov")) mask = ptx_operand(only, 1);
    return mask->kind == OPERAND_INTEGER && (uint32_t)mask->number == UINT32_MAX;
}

/* Whether it reads memory as a thread does that waits for another's flag or lock. */
bool ordering_reads_flag(const struct ptx_instruction *instruction);

/* Whether a thread can learn from it that another has passed a fence. */
static inline bool ordering_may_acquire(const struct ptx_instruction *instruction) {
    return ordering_reads_flag(instruction) || ptx_is(instruction, "atom");
}

/* Whether its result decides if a loop around it goes on. */
bool ordering_steers_loop(struct ptx_function *function, const struct ptx_users *users,
                          const struct ptx_instruction *instruction);
