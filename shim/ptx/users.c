#include "ptx/users.h"

static void add(struct arena *arena, struct ptx_users *users, struct ptx_use use) {
    const struct ptx_operand *operand = use.operand;
    if (operand->kind == OPERAND_REGISTER)
        *ARENA_PUSH(arena, users[operand->reg->index].uses, users[operand->reg->index].count) = use;
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++)
        add(arena, users, (struct ptx_use){use.instruction, &operand->items[i], use.holder});
}

const struct ptx_users *users_of(struct ptx_function *function) {
    struct ptx_users *users = arena_alloc(function->arena, function->register_count + 1, sizeof *users);
    FOR_EACH_INSTRUCTION(each, function) {
        add(function->arena, users, (struct ptx_use){each, &each->guard, &each->guard});
        for (size_t i = each->has_results; i < each->operand_count; i++)
            add(function->arena, users, (struct ptx_use){each, &each->operands[i], &each->operands[i]});
    }
    return users;
}
