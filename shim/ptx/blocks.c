#include "ptx/blocks.h"

size_t blocks_target(const struct ptx_instruction *instruction) {
    const struct ptx_operand *target = ptx_operand(instruction, 0);
    return ptx_is(instruction, "bra") && target->kind == OPERAND_LABEL ? target->label->position : SIZE_MAX;
}

bool blocks_fall_through(const struct ptx_instruction *instruction) {
    return ptx_is_guarded(instruction) || !ptx_is(instruction, "bra brx ret exit trap");
}

size_t blocks_index_at(const struct ptx_function *function, size_t position) {
    if (position >= function->instruction_count) return function->block_count;
    return (size_t)(function->instructions[position].block - function->blocks);
}

/* The definitions are in the order of the text. */
struct ptx_instruction *blocks_last_definition(const struct ptx_block *block, const struct ptx_register *reg) {
    size_t low = 0;
    for (size_t high = reg->definition_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (reg->definitions[middle].instruction->position < block->end) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    struct ptx_instruction *last = low ? reg->definitions[low - 1].instruction : NULL;
    return last && last->position >= block->start ? last : NULL;
}

static void link_use(const struct ptx_block *block, struct ptx_operand *operand) {
    if (operand->kind == OPERAND_REGISTER) operand->source = blocks_last_definition(block, operand->reg);
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++) link_use(block, &operand->items[i]);
}

static void link_results(struct arena *arena, struct ptx_instruction *instruction, const struct ptx_operand *operand,
                         size_t element) {
    if (operand->kind == OPERAND_REGISTER) {
        struct ptx_register *reg = operand->reg;
        *ARENA_PUSH(arena, reg->definitions, reg->definition_count) = (struct ptx_definition){instruction, element};
    }
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++)
        link_results(arena, instruction, &operand->items[i], i);
}

static void cut(struct ptx_function *function) {
    size_t count = function->instruction_count;
    bool *is_target = arena_alloc(function->arena, count + 1, sizeof *is_target);
    long *loops_opened = arena_alloc(function->arena, count + 1, sizeof *loops_opened);
    for (size_t i = 0; i < function->label_count; i++)
        is_target[function->labels[i]->position] |= function->labels[i]->is_used;
    long open_loops = 0;
    FOR_EACH_INSTRUCTION(each, function) {
        if (blocks_target(each) > each->position) continue;
        loops_opened[blocks_target(each)]++;
        loops_opened[each->position + 1]--;
    }
    for (size_t at = 0; at < count; at++) {
        open_loops += loops_opened[at];
        if (at == 0 || is_target[at] || ptx_is(&function->instructions[at - 1], "bra brx ret exit trap call")) {
            *ARENA_PUSH(function->arena, function->blocks, function->block_count) =
                (struct ptx_block){.start = at, .is_target = is_target[at], .may_repeat = open_loops > 0};
        }
        function->blocks[function->block_count - 1].end = at + 1;
    }
}

void blocks_find(struct ptx_function *function) {
    cut(function);
    for (struct ptx_block *block = function->blocks; block < function->blocks + function->block_count; block++) {
        for (size_t at = block->start; at < block->end; at++) {
            struct ptx_instruction *instruction = &function->instructions[at];
            instruction->block = block;
            link_use(block, &instruction->guard);
            for (size_t i = 0; i < instruction->operand_count; i++) link_use(block, &instruction->operands[i]);
            if (instruction->has_results) link_results(function->arena, instruction, instruction->operands, 0);
        }
    }
}
