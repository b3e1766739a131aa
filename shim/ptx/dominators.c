#include "ptx/dominators.h"

#include "ptx/blocks.h"

enum { SUCCESSORS_MAX = 2 };

/* The count of blocks where there is none. */
static size_t successor(const struct ptx_function *function, size_t block, size_t which) {
    const struct ptx_instruction *last = blocks_last(function, block);
    if (which) return blocks_index_at(function, blocks_target(last));
    return blocks_fall_through(last) ? block + 1 : function->block_count;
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
