/* Puts a yield wherever the warp has just become whole, in a kernel that keeps many predicates across calls; yields.h
 * has the reason. Other kernels go without, since it takes the warp's shared registers from their loops too. This must
 * follow every pass that adds calls. */
#include "checks/kernel/yields.h"

/* A warp shares seven predicates, and the checks can take four of them. */
enum { KEPT_PREDICATES_MAX = 3 };

static bool calls_before(const struct ptx_instruction *each) {
    return yields_calls(&each->before[VERSION_PLAIN]) || yields_calls(&each->before[VERSION_FAST]);
}

/* It goes by the order of the text, from a predicate's first definition to its last use. */
static size_t most_kept_predicates(const struct pass *pass) {
    const struct ptx_function *function = pass->function;
    int *changes = arena_alloc(function->arena, function->instruction_count + 1, sizeof *changes);
    for (size_t i = 0; i < function->register_count; i++) {
        const struct ptx_register *reg = function->registers[i];
        const struct ptx_users *users = &pass->users[reg->index];
        if (!strstr(reg->declaration->type, ".pred") || !reg->definition_count || !users->count) continue;
        size_t first = reg->definitions[0].instruction->position;
        changes[first + 1]++;
        changes[max_u64(first, users->uses[users->count - 1].instruction->position) + 1]--;
    }
    int kept = 0;
    size_t most = 0;
    FOR_EACH_INSTRUCTION(each, function) {
        kept += changes[each->position];
        if (calls_before(each) || yields_calls(&each->after)) most = max_u64(most, (size_t)kept);
    }
    return most;
}

void pass_predicates(struct pass *pass) {
    struct ptx_function *function = pass->function;
    if (most_kept_predicates(pass) <= KEPT_PREDICATES_MAX) return;
    struct arena_text prologue = {0};
    yield_for_good(pass, &prologue);
    arena_add(function->arena, &prologue, "%s", arena_chars(&function->prologue));
    if (yields_calls(&prologue) || strstr(arena_chars(&prologue), ".sync")) yield_for_good(pass, &prologue);
    function->prologue = prologue;
    bool call_follows = false;
    for (size_t at = function->instruction_count; at--;) {
        struct ptx_instruction *each = &function->instructions[at];
        call_follows |= yields_calls(&each->after);
        if (yields_end_at(each) && call_follows) yield_for_good(pass, &each->after);
        call_follows = (call_follows && !yields_end_at(each)) || calls_before(each);
    }
}
