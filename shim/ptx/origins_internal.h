/* What origins.c and doubts.c share. */
#pragma once

#include "ptx/origins.h"

struct ptx_origins {
    struct ptx_function *function;
    struct ptx_origin *registers;
    uint8_t *doubts; /* of each register */
    struct arena_map roots;
    uint64_t *frame_offsets; /* at which the arrays of the function's frame start */
    size_t frame_offset_count;
    bool has_changed;
    bool waits; /* see awaits_terms in origins.c */
};

static inline bool is_pointer_wide(const struct ptx_register *reg) {
    return reg && (reg->bits == 32 || reg->bits == 64);
}

static inline enum ptx_type type_of(const struct ptx_origins *origins, const struct ptx_operand *operand) {
    if (operand->kind == OPERAND_VARIABLE) return TYPE_POINTER;
    return is_pointer_wide(ptx_plain(operand)) ? origins->registers[operand->reg->index].type : TYPE_NUMBER;
}

/* The operands of which one can be the pointer that the result points near. Returns how many there are. */
size_t origins_terms(const struct ptx_instruction *instruction, const struct ptx_operand *terms[2]);

bool origins_aligns_down(const struct ptx_instruction *instruction);

/* One step toward `is_guess` and `is_aligned_down`, once all roots are known. */
void doubts_spread(struct ptx_origins *origins, const struct ptx_register *reg, struct ptx_definition definition);
