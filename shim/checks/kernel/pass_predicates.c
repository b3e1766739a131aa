/* Puts a yield wherever the warp has just become whole and a call can follow; yields.h has the reason. The count of a
 * function's own predicates is no guide, since ptxas merges those that the text computes at each use. This must follow
 * every pass that adds calls. */
#include "checks/kernel/yields.h"
#include "ptx/blocks.h"
#include "ptx/dominators.h"

static bool calls_at(const struct ptx_instruction *each) { return yields_calls_before(each) || ptx_is(each, "call"); }

static bool has_calls(const struct ptx_function *function) {
    for (size_t block = 0; block < function->block_count; block++) {
        if (yields_calls(&function->blocks[block].test)) return true;
    }
    FOR_EACH_INSTRUCTION(each, function) {
        if (calls_at(each) || yields_calls(&each->after)) return true;
    }
    return yields_calls(&function->prologue);
}

/* Returns whether a call can follow the block's start before the warp meets again. */
static bool walk(struct pass *pass, const struct ptx_block *block, bool call_follows, bool inserts) {
    for (size_t at = block->end; at-- > block->start;) {
        struct ptx_instruction *each = &pass->function->instructions[at];
        call_follows |= yields_calls(&each->after);
        if (call_follows && yields_end_at(each)) {
            if (inserts) yield_for_good(pass, &each->after);
            call_follows = ptx_is_guarded(each);
        }
        call_follows |= calls_at(each);
    }
    return call_follows || yields_calls(&block->test);
}

static void yield_at_start(struct pass *pass) {
    struct ptx_function *function = pass->function;
    struct arena_text prologue = {0};
    yield_for_good(pass, &prologue);
    arena_add(function->arena, &prologue, "%s", arena_chars(&function->prologue));
    if (yields_calls(&prologue) || strstr(arena_chars(&prologue), ".sync")) yield_for_good(pass, &prologue);
    function->prologue = prologue;
}

void pass_predicates(struct pass *pass) {
    struct ptx_function *function = pass->function;
    if (!has_calls(function)) return;
    yield_at_start(pass);
    const struct flow_node *nodes = dominators_find(function);
    bool *call_follows = arena_alloc(function->arena, function->block_count + 1, sizeof(bool));
    for (size_t block = 0; block < function->block_count; block++)
        call_follows[block] = !function->symbol->is_kernel && ptx_is(blocks_last(function, block), "ret");
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t block = function->block_count; block--;) {
            if (!walk(pass, &function->blocks[block], call_follows[block], false)) continue;
            for (size_t i = 0; i < nodes[block].predecessor_count; i++) {
                bool *earlier = &call_follows[nodes[block].predecessors[i] - nodes];
                has_news |= !*earlier;
                *earlier = true;
            }
        }
    }
    for (size_t block = 0; block < function->block_count; block++)
        walk(pass, &function->blocks[block], call_follows[block], true);
}
