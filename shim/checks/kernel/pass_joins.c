/* Puts a yield where branches join that each bring the warp together; yields.h has the reason. */
#include "checks/kernel/yields.h"
#include "ptx/dominators.h"

struct search {
    const struct flow_node *nodes;
    bool *gathers;                    /* by block */
    const struct flow_node **seen_by; /* by block: the last join whose search came there */
    const struct flow_node **pending;
};

/* Whether no path from its dominator gets there without a block that gathers the warp. */
static bool is_always_gathered(const struct search *search, const struct flow_node *join) {
    size_t count = 0;
    search->seen_by[join - search->nodes] = join;
    search->pending[count++] = join;
    while (count) {
        const struct flow_node *node = search->pending[--count];
        for (size_t i = 0; i < node->predecessor_count; i++) {
            const struct flow_node *from = node->predecessors[i];
            if (from == join->dominator) return false;
            if (search->gathers[from - search->nodes] || search->seen_by[from - search->nodes] == join) continue;
            search->seen_by[from - search->nodes] = join;
            search->pending[count++] = from;
        }
    }
    return true;
}

void pass_joins(struct pass *pass) {
    struct ptx_function *function = pass->function;
    size_t count = function->block_count;
    struct search search = {dominators_find(function), arena_alloc(function->arena, count + 1, sizeof(bool)),
                            arena_alloc(function->arena, count + 1, sizeof(void *)),
                            arena_alloc(function->arena, count + 1, sizeof(void *))};
    FOR_EACH_INSTRUCTION(each, function) {
        search.gathers[each->block - function->blocks] |= yields_end_at(each) || ptx_is(each, "call");
    }
    for (size_t block = 1; block < count; block++) {
        if (search.nodes[block].predecessor_count < 2 || !is_always_gathered(&search, &search.nodes[block])) continue;
        struct ptx_instruction *first = &function->instructions[function->blocks[block].start];
        while (first->opcode[0] == '.' && first->position + 1 < first->block->end) first++;
        struct arena_text code = {0};
        yield_for_good(pass, &code);
        pass_insert(pass, first, &code);
    }
}
