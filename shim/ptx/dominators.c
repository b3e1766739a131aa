#include "ptx/dominators.h"

#include "ptx/blocks.h"

/* The instruction whose operands name where this one can jump: a brx has them in a table. Null if it is no jump. */
static const struct ptx_instruction *targets_of(const struct ptx_function *function,
                                                const struct ptx_instruction *jump) {
    if (ptx_is(jump, "bra")) return jump;
    const struct ptx_operand *table = ptx_operand(jump, 1);
    if (!ptx_is(jump, "brx") || table->kind != OPERAND_LABEL) return NULL;
    return table->label->position < function->instruction_count ? &function->instructions[table->label->position]
                                                                : NULL;
}

/* The first is the next block in the text. Gives the count of blocks for a way that leads to none, and SIZE_MAX after
 * the last way. */
static size_t successor(const struct ptx_function *function, size_t block, size_t which) {
    const struct ptx_instruction *last = blocks_last(function, block), *targets = targets_of(function, last);
    if (!which) return blocks_fall_through(last) ? block + 1 : function->block_count;
    if (!targets || which > targets->operand_count) return SIZE_MAX;
    const struct ptx_operand *target = ptx_operand(targets, which - 1);
    return target->kind == OPERAND_LABEL ? blocks_index_at(function, target->label->position) : function->block_count;
}

/* Links the nodes, and returns how many it has put into `order`. */
static size_t search(const struct ptx_function *function, struct flow_node *nodes, struct flow_node **order) {
    size_t *stack = arena_alloc(function->arena, function->block_count, sizeof *stack);
    size_t *tried = arena_alloc(function->arena, function->block_count, sizeof *tried);
    size_t count = 0;
    for (size_t depth = 1; depth;) {
        size_t block = stack[depth - 1];
        size_t next = successor(function, block, tried[block]++);
        if (next == SIZE_MAX) {
            nodes[block].postorder = count;
            order[count++] = &nodes[block];
            depth--;
            continue;
        }
        if (next == function->block_count) continue;
        *ARENA_PUSH(function->arena, nodes[next].predecessors, nodes[next].predecessor_count) = &nodes[block];
        if (!tried[next]) stack[depth++] = next;
    }
    return count;
}

static struct flow_node *common_dominator(struct flow_node *a, struct flow_node *b) {
    while (a != b) {
        if (a->postorder < b->postorder) {
            a = a->dominator;
        } else {
            b = b->dominator;
        }
    }
    return a;
}

struct flow_node *dominators_find(const struct ptx_function *function) {
    struct flow_node *nodes = arena_alloc(function->arena, function->block_count + 1, sizeof *nodes);
    struct flow_node **order = arena_alloc(function->arena, function->block_count + 1, sizeof(void *));
    if (!function->block_count) return nodes;
    size_t count = search(function, nodes, order);
    nodes->dominator = nodes;
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t at = count - 1; at-- > 0;) {
            struct flow_node *dominator = NULL;
            for (size_t i = 0; i < order[at]->predecessor_count; i++) {
                struct flow_node *from = order[at]->predecessors[i];
                if (from->dominator) dominator = dominator ? common_dominator(dominator, from) : from;
            }
            has_news |= dominator != order[at]->dominator;
            order[at]->dominator = dominator;
        }
    }
    return nodes;
}
