#include "ptx/fences.h"

#include "ptx/blocks.h"
#include "ptx/ordering.h"

static unsigned own_sides(const struct ptx_instruction *instruction) {
    struct ordering ordering = ordering_of(instruction);
    bool is_fence = ordering.by == BY_FENCE;
    bool acquires = (is_fence && ordering.acquires) || ordering_may_acquire(instruction) || ptx_is(instruction, "call");
    return (is_fence && ordering.releases ? BEFORE_RELEASE : 0) | (acquires ? AFTER_ACQUIRE : 0);
}

/* Returns whether that is news. */
static bool pass_on(const struct ptx_function *kernel, uint8_t *sides, size_t from, size_t to) {
    if (to >= kernel->instruction_count) return false;
    unsigned forward = sides[from] & ~sides[to] & AFTER_ACQUIRE;
    unsigned backward = sides[to] & ~sides[from] & BEFORE_RELEASE;
    sides[to] |= forward;
    sides[from] |= backward;
    return forward || backward;
}

static bool spread_from(const struct ptx_function *kernel, uint8_t *sides, const struct ptx_instruction *each) {
    bool is_news = phases_go_on_after(each) && pass_on(kernel, sides, each->position, each->position + 1);
    return pass_on(kernel, sides, each->position, blocks_target(each)) || is_news;
}

/* Other threads can pass the order on, so each other barrier of such a phase counts as both. */
void fences_find_sides(const struct ptx_function *kernel, const struct phase *phase, uint8_t *sides) {
    const unsigned both = BEFORE_RELEASE | AFTER_ACQUIRE;
    unsigned present = 0;
    bool has_table = false;
    for (size_t i = 0; i < phase->count; i++) {
        present |= own_sides(phase->instructions[i]);
        has_table |= ptx_is(phase->instructions[i], "brx");
    }
    for (size_t i = 0; i < phase->count; i++) {
        const struct ptx_instruction *each = phase->instructions[i];
        enum orderer by = ordering_of(each).by;
        bool relays = by && by != BY_BLOCK && by != BY_FENCE;
        sides[each->position] = present != both ? 0 : relays || has_table ? both : own_sides(each);
    }
    for (bool has_news = present == both; has_news;) {
        has_news = false;
        for (size_t i = 0; i < phase->count; i++) {
            has_news |= spread_from(kernel, sides, phase->instructions[i]);
            has_news |= spread_from(kernel, sides, phase->instructions[phase->count - 1 - i]);
        }
    }
}
