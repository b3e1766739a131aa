/* Puts a yield right before each barrier, shuffle or the like that a call can have parted the warp for; yields.h has
 * the reason. This must follow every pass that adds calls. */
#include "checks/kernel/yields.h"
#include "ptx/dominators.h"

/* Returns whether the warp can be in parts at the block's end. */
static bool walk(struct pass *pass, const struct ptx_block *block, bool is_parted, bool inserts) {
    is_parted |= yields_calls(&block->test);
    for (size_t at = block->start; at < block->end; at++) {
        struct ptx_instruction *each = &pass->function->instructions[at];
        is_parted |= yields_calls_before(each);
        if (is_parted && yields_end_at(each)) {
            struct arena_text code = {0};
            if (inserts) yield_for_good(pass, &code);
            pass_insert(pass, each, &code);
            is_parted = ptx_is_guarded(each);
        }
        is_parted |= ptx_is(each, "call") || yields_calls(&each->after);
    }
    return is_parted;
}

void pass_gathering(struct pass *pass) {
    struct ptx_function *function = pass->function;
    const struct flow_node *nodes = dominators_find(function);
    bool *starts_parted = arena_alloc(function->arena, function->block_count + 1, sizeof(bool));
    bool *ends_parted = arena_alloc(function->arena, function->block_count + 1, sizeof(bool));
    starts_parted[0] = !function->symbol->is_kernel || yields_calls(&function->prologue);
    for (size_t block = 0; block < function->block_count; block++)
        ends_parted[block] = walk(pass, &function->blocks[block], starts_parted[block], false);
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t block = 0; block < function->block_count; block++) {
            for (size_t i = 0; i < nodes[block].predecessor_count && !starts_parted[block]; i++) {
                if (!ends_parted[nodes[block].predecessors[i] - nodes]) continue;
                has_news = starts_parted[block] = true;
                ends_parted[block] = walk(pass, &function->blocks[block], true, false);
            }
        }
    }
    for (size_t block = 0; block < function->block_count; block++)
        walk(pass, &function->blocks[block], starts_parted[block], true);
}
