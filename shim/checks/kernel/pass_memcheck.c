/* Tests each access against the bounds of the object that its pointer came from.
 *
 * The accesses of a block are tested together, before the first of them, and one branch skips their reports. A loop
 * whose accesses can be tested before it begins also gets a copy without those tests. */
#include "checks/kernel/ranges.h"
#include "ptx/blocks.h"
#include "ptx/intervals.h"
#include "ptx/loops.h"

/* The addresses of a group all take registers at once. */
enum { GROUP_RANGES_MAX = 12, GROUP_LENGTH_MAX = 1000, LOOP_RANGES_MAX = 32 };

struct group {
    struct pass *pass;
    struct hoisting hoisting;
    struct ranges ranges;
};

static bool is_inside(const struct ptx_access *access, const struct ptx_root *root, const uint32_t block[3]) {
    struct interval place = intervals_of(access->instruction, access->address, block);
    return place.is_known && place.variable == root->variable && place.low >= (int64_t)root->start &&
           place.high <= (int64_t)root->end - access->size;
}

static bool is_surely_inside(struct pass *pass, const struct ptx_access *access, const struct ptx_root *root) {
    if (!root || !root->variable || access->count || !is_inside(access, root, pass->request->block)) return false;
    if (!is_inside(access, root, LARGEST_BLOCK))
        memcpy(pass->out->block, pass->request->block, sizeof pass->out->block);
    return true;
}

/* The host can judge a guess only by a global address. */
static bool needs_test(struct pass *pass, const struct ptx_access *access) {
    struct bounds_source source;
    bounds_trace(pass, access->address, SIZE_MAX, &source);
    bool is_on_chip = ptx_is_on_chip(access->space);
    if (is_on_chip && (origins_get(pass->origins, access->address).is_guess || (access->is_in_cluster && !source.root)))
        return false;
    return bounds_suit(source, access->space) && !is_surely_inside(pass, access, source.root);
}

static const char *spell_hoisted(void *hoisting, const struct ptx_operand *operand) {
    return hoist_value(hoisting, operand);
}

static void emit_level(struct group *group, unsigned level, const struct range_values *values,
                       struct arena_text *code) {
    struct pass *pass = group->pass;
    const char *is_outside = NULL;
    EMIT(pass, code, "%s", arena_chars(&group->hoisting.code[level]));
    for (size_t i = 0; i < group->ranges.count; i++) {
        if (group->ranges.items[i].level == level)
            is_outside = range_test(pass, code, &group->ranges.items[i], &values[i], is_outside);
    }
    if (!is_outside) return;
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    EMIT(pass, code, "@!%s bra %s;", is_outside, done);
    for (size_t i = 0; i < group->ranges.count; i++) {
        if (group->ranges.items[i].level == level) range_report(pass, code, &group->ranges.items[i], &values[i]);
    }
    EMIT(pass, code, "%s:", done);
}

static void close_group(struct group *group) {
    struct hoisting *hoisting = &group->hoisting;
    struct range_values values[GROUP_RANGES_MAX + ACCESSES_MAX];
    unsigned levels = 0;
    for (size_t i = 0; i < group->ranges.count; i++) {
        const struct range *range = &group->ranges.items[i];
        values[i] = range_values(group->pass, &hoisting->code[range->level], range, hoist_value(hoisting, range->base),
                                 spell_hoisted, hoisting);
        levels = (unsigned)max_u64(levels, range->level + 1);
    }
    struct arena_text *code = &group->pass->function->instructions[hoisting->start].before[hoisting->version];
    for (unsigned level = 0; level < levels; level++) emit_level(group, level, values, code);
    group->ranges = (struct ranges){0};
}

/* Its level is OUT_OF_REACH if the group cannot test it. */
static struct range range_in(struct group *group, const struct ptx_access *access) {
    struct hoisting *hoisting = &group->hoisting;
    struct bounds_source source;
    bool is_traced = bounds_trace(group->pass, access->address, hoisting->start, &source);
    struct range range = range_of(group->pass, access, source, hoisting->start);
    const struct ptx_operand *needed[] = {range.base, &access->instruction->guard, access->count, access->is_waived};
    range.level = is_traced && bounds_suit(source, access->space) ? 0 : OUT_OF_REACH;
    for (size_t i = 0; i < COUNT_OF(needed); i++) { /* NOLINT(bugprone-sizeof-expression) */
        if (needed[i]) range.level = (unsigned)max_u64(range.level, hoist_level(hoisting, needed[i]));
    }
    return range;
}

static void add_to_group(struct group *group, const struct ptx_access *accesses, size_t count) {
    size_t position = accesses->instruction->position;
    bool fits = group->ranges.count && position - group->hoisting.start < GROUP_LENGTH_MAX;
    for (size_t i = 0; fits && i < count; i++) {
        struct range range = range_in(group, &accesses[i]);
        fits = range.level != OUT_OF_REACH &&
               (group->ranges.count < GROUP_RANGES_MAX || ranges_merge(group->pass, &group->ranges, &range));
    }
    if (!fits) {
        close_group(group);
        hoist_begin(&group->hoisting, position);
    }
    for (size_t i = 0; i < count; i++) {
        struct range range = range_in(group, &accesses[i]);
        ranges_add(group->pass, &group->ranges, &range);
    }
}

/* False if the loop's own test cannot cover the access. */
static bool range_in_loop(struct pass *pass, struct ptx_loop *loop, const struct ptx_access *access,
                          struct range *range) {
    const struct ptx_block *block = access->instruction->block;
    struct bounds_source source;
    if (ptx_is_guarded(access->instruction) || access->count || access->is_waived ||
        !bounds_trace(pass, access->address, block->start, &source) || !bounds_suit(source, access->space)) {
        return false;
    }
    struct bounds_source next = source;
    struct ptx_operand after_turn = {OPERAND_REGISTER, .reg = source.reg,
                                     .source = source.reg ? blocks_last_definition(block, source.reg) : NULL};
    if (source.reg && (!bounds_trace(pass, &after_turn, block->start, &next) || next.reg != source.reg)) return false;
    *range = range_of(pass, access, source, block->start);
    return loop_is_linear(loop, range->base);
}

/* Leaves out what the loop's own test covers, if there is a loop. */
static void test_in_groups(struct group *group, const struct ptx_block *block, struct ptx_loop *loop) {
    struct pass *pass = group->pass;
    for (size_t at = block->start; at < block->end; at++) {
        struct ptx_instruction *instruction = &pass->function->instructions[at];
        struct ptx_access accesses[ACCESSES_MAX];
        size_t kept = 0;
        for (size_t i = 0, count = access_list(instruction, accesses); i < count; i++) {
            if (needs_test(pass, &accesses[i]) &&
                !(loop && range_in_loop(pass, loop, &accesses[i], &(struct range){0})))
                accesses[kept++] = accesses[i];
        }
        if (kept) add_to_group(group, accesses, kept);
        hoist_pass(&group->hoisting, instruction);
        pass->out->has_descriptors |= access_is_by_descriptor(instruction);
    }
    close_group(group);
}

static void test_before_loop(struct pass *pass, struct ptx_block *block, struct ptx_loop *loop) {
    struct ranges ranges = {0};
    for (size_t at = block->start; at < block->end; at++) {
        struct ptx_access accesses[ACCESSES_MAX];
        struct range range;
        for (size_t i = 0, count = access_list(&pass->function->instructions[at], accesses); i < count; i++) {
            if (needs_test(pass, &accesses[i]) && range_in_loop(pass, loop, &accesses[i], &range))
                ranges_add(pass, &ranges, &range);
        }
    }
    for (size_t i = 0; ranges.count <= LOOP_RANGES_MAX && i < TURN_COUNT * ranges.count; i++) {
        const struct range *range = &ranges.items[i / TURN_COUNT];
        struct range_values values =
            range_values(pass, &block->test, range, loop_value(loop, range->base, i % TURN_COUNT), NULL, NULL);
        block->is_slow = range_test(pass, &block->test, range, &values, block->is_slow);
    }
    if (block->is_slow) block->is_slow = loop_may_wrap(loop, block->is_slow);
}

void pass_memcheck(struct pass *pass) {
    struct ptx_function *function = pass->function;
    struct group plain = {pass, .hoisting = hoist_prepare(function, VERSION_PLAIN)};
    struct group fast = {pass, .hoisting = hoist_prepare(function, VERSION_FAST)};
    for (struct ptx_block *block = function->blocks; block < function->blocks + function->block_count; block++) {
        test_in_groups(&plain, block, NULL);
        struct ptx_loop *loop = function->symbol->unit->is_unoptimized ? NULL : loop_at(function, block);
        if (loop) test_before_loop(pass, block, loop);
        if (block->is_slow) test_in_groups(&fast, block, loop);
    }
}
