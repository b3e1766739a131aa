#include "ptx/steering.h"

#include "ptx/access.h"

#define LOADS "ld ldu ldmatrix wmma.load atom tex tld4 suld multimem mbarrier"

static bool has_data(const bool *is_data, const struct ptx_operand *operand) {
    bool has = operand->kind == OPERAND_REGISTER && is_data[operand->reg->index];
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++)
        has |= has_data(is_data, &operand->items[i]);
    return has;
}

static bool gives_data(const bool *is_data, const struct ptx_instruction *instruction) {
    bool gives =
        (ptx_is(instruction, LOADS) && !ptx_has(instruction, "param")) || has_data(is_data, &instruction->guard);
    for (size_t i = 1; i < instruction->operand_count; i++) gives |= has_data(is_data, &instruction->operands[i]);
    return gives;
}

/* Returns whether that is news. */
static bool mark_results(bool *is_data, const struct ptx_operand *results) {
    bool is_news = false;
    for (size_t i = 0; i < ptx_item_count(results); i++) {
        const struct ptx_operand *result = ptx_item(results, i);
        if (result->kind != OPERAND_REGISTER) continue;
        is_news |= !is_data[result->reg->index];
        is_data[result->reg->index] = true;
    }
    return is_news;
}

static bool is_steered(const bool *is_data, struct ptx_instruction *instruction) {
    struct ptx_access accesses[ACCESSES_MAX];
    size_t count = access_list(instruction, accesses);
    for (const struct ptx_access *access = accesses; access < accesses + count; access++) {
        if (ptx_is_on_chip(access->space)) continue;
        if (has_data(is_data, access->address) || access->count || access->is_waived) return true;
    }
    return ptx_is(instruction, "call brx") ||
           ((count || ptx_is(instruction, "bra ret exit")) && has_data(is_data, &instruction->guard));
}

bool steering_follows_data(struct ptx_function *kernel) {
    bool *is_data = arena_alloc(kernel->arena, kernel->register_count + 1, sizeof *is_data);
    for (bool has_news = true; has_news;) {
        has_news = false;
        FOR_EACH_INSTRUCTION(each, kernel) {
            if (is_steered(is_data, each)) return true;
            if (each->has_results && gives_data(is_data, each)) has_news |= mark_results(is_data, each->operands);
        }
    }
    return false;
}
