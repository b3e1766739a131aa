#include "ptx/slice.h"

#include "ptx/blocks.h"

enum { STEPS_MAX = 1 << 24 };

/* Their results follow from their operands. */
#define PURE                                                                                                          \
    "mov cvt cvta isspacep add sub mul mad mul24 mad24 fma div rem rcp abs neg min max and or xor not cnot lop3 shl " \
    "shr shf bfe bfi prmt popc clz bfind brev setp set selp slct shfl vote elect"

#define OF_THE_SHAPE "%@(?(n)@(tid|ctaid).?|laneid|lanemask_??|dynamic_smem_size)"

struct slice slice_begin(struct ptx_function *kernel) {
    return (struct slice){kernel, .has_register = arena_alloc(kernel->arena, kernel->register_count + 1, sizeof(bool)),
                          .has_block = arena_alloc(kernel->arena, kernel->block_count + 1, sizeof(bool)),
                          .has_branch = arena_alloc(kernel->arena, kernel->block_count + 1, sizeof(bool))};
}

static void add_bytes(struct slice *slice, const struct ptx_variable *variable, uint64_t offset, uint64_t size) {
    struct ptx_function *kernel = slice->kernel;
    size_t index = 0;
    while (index < kernel->parameter_count && kernel->parameters[index] != variable) index++;
    slice->is_open |= index == kernel->parameter_count || offset > variable->size || size > variable->size - offset;
    *ARENA_PUSH(kernel->arena, slice->arguments, slice->argument_count) =
        (struct argument_bytes){index, (uint32_t)offset, (uint32_t)size};
}

void slice_add_operand(struct slice *slice, const struct ptx_operand *operand) {
    if (!operand) return;
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++)
        slice_add_operand(slice, &operand->items[i]);
    if (operand->kind == OPERAND_TEXT && strchr(operand->text, '%'))
        slice->is_open |= !glob_matches(OF_THE_SHAPE, operand->text);
    if (operand->kind == OPERAND_VARIABLE && operand->variable->space == SPACE_PARAM)
        add_bytes(slice, operand->variable, 0, operand->variable->size);
    if (operand->kind != OPERAND_REGISTER || slice->has_register[operand->reg->index]) return;
    slice->has_register[operand->reg->index] = true;
    *ARENA_PUSH(slice->kernel->arena, slice->unfollowed, slice->unfollowed_count) = operand->reg;
}

void slice_add_instruction(struct slice *slice, const struct ptx_instruction *instruction) {
    slice->has_block[instruction->block - slice->kernel->blocks] = true;
    if (ptx_is_guarded(instruction)) slice_add_operand(slice, &instruction->guard);
}

/* A load of a parameter through a register leads back to the whole parameter. */
static void add_definition(struct slice *slice, const struct ptx_instruction *definition) {
    const struct ptx_operand *address = ptx_item(ptx_operand(definition, 1), 0);
    bool loads_parameter = ptx_is(definition, "ld.param");
    slice->is_open |= !loads_parameter && !ptx_is(definition, PURE);
    slice_add_instruction(slice, definition);
    if (loads_parameter && address->kind == OPERAND_VARIABLE)
        return add_bytes(slice, address->variable, (uint64_t)address->number, ptx_size_of(definition));
    for (size_t i = 1; i < definition->operand_count; i++) slice_add_operand(slice, &definition->operands[i]);
}

/* The block to which this one can jump, or else the next. An exit jumps past the last. */
static size_t target_of(const struct ptx_function *kernel, size_t block) {
    const struct ptx_instruction *last = blocks_last(kernel, block);
    return ptx_is(last, "bra ret exit") ? blocks_index_at(kernel, blocks_target(last)) : block + 1;
}

/* A branch decides about the shortest row of blocks around it that threads can leave only at its end. */
static bool decides_about_slice(const struct slice *slice, const size_t *targets, size_t branch, size_t *steps) {
    size_t first = min_u64(branch + 1, targets[branch]);
    size_t end = max_u64(branch + 1, targets[branch]);
    for (size_t low = branch + 1, high = low; low > first || high < end; ++*steps) {
        size_t block = low > first ? --low : high++;
        if (slice->has_block[block]) return true;
        first = min_u64(first, targets[block]);
        end = max_u64(end, targets[block]);
    }
    return false;
}

bool slice_close(struct slice *slice) {
    struct ptx_function *kernel = slice->kernel;
    size_t *targets = arena_alloc(kernel->arena, kernel->block_count + 1, sizeof *targets);
    for (size_t block = 0; block < kernel->block_count; block++) {
        targets[block] = target_of(kernel, block);
        slice->is_open |= ptx_is(blocks_last(kernel, block), "brx");
    }
    size_t steps = 0;
    for (bool has_news = true; has_news && !slice->is_open;) {
        while (slice->unfollowed_count && !slice->is_open) {
            const struct ptx_register *reg = slice->unfollowed[--slice->unfollowed_count];
            for (size_t i = 0; i < reg->definition_count; i++) add_definition(slice, reg->definitions[i].instruction);
        }
        has_news = false;
        for (size_t block = 0; block < kernel->block_count && !slice->is_open; block++) {
            if (slice->has_branch[block] || !ptx_is_guarded(blocks_last(kernel, block))) continue;
            slice->has_branch[block] = decides_about_slice(slice, targets, block, &steps);
            if (slice->has_branch[block]) slice_add_instruction(slice, blocks_last(kernel, block));
            has_news |= slice->has_branch[block];
            slice->is_open |= ++steps > STEPS_MAX;
        }
    }
    return !slice->is_open;
}
