#include "ptx/dominators.h"

#include "ptx/blocks.h"

enum { SUCCESSORS_MAX = 2 };

/* SIZE_MAX where there is none. */
static size_t successor(const struct ptx_function *function, size_t block, size_t which) {
    const struct ptx_instruction *last = &function->instructions[function->blocks[block].end - 1];
    bool goes_on = ptx_is_guarded(last) || !ptx_is(last, "bra brx ret exit trap");
    size_t position = which ? blocks_target(last) : goes_on ? last->position + 1 : SIZE_MAX;
    return position < function->instruction_count ? (size_t)(function->instructions[position].block - function->blocks)
                                                  : SIZE_MAX;
}

/* Links the nodes, and returns how many it has put into `order`. */
static size_t search(const struct ptx_function *function, struct flow_node *nodes, struct flow_node **order) {
    size_t *stack = arena_alloc(function->arena, function->block_count, sizeof *stack);
    uint8_t *tried = arena_alloc(function->arena, function->block_count, sizeof *tried);
    size_t count = 0;
    for (size_t depth = 1; depth;) {
        size_t block = stack[depth - 1];
        if (tried[block] == SUCCESSORS_MAX) {
            nodes[block].postorder = count;
            order[count++] = &nodes[block];
            depth--;
            continue;
        }
        size_t next = successor(function, block, tried[block]++);
        if (next == SIZE_MAX) continue;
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
