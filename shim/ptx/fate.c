#include "ptx/fate.h"

#include "ptx/blocks.h"

enum { STEPS_MAX = 400, DEPTH_MAX = 100, SELF_STEPS_MAX = 240, HALF_WARP = 16 };

#define ARITHMETIC "add sub mul mad fma div rem min max abs neg setp set rcp sqrt rsqrt ex2 lg2 sin cos tanh testp"
#define BIT_WORK "cvt cvta shl shr shf bfe not popc clz brev bfind xor copysign"

struct search {
    const struct fate_question *question;
    const struct ptx_instruction *load;
    struct fate best;
    struct fate lost; /* where the search lost sight of the value */
    int steps;
};

/* The way from the load to a definition. */
struct way {
    struct fate fate;
    struct ptx_instruction *definition;
    struct ptx_register *reg;
    int depth;
    bool is_repacked;                                 /* the register can hold a part of the value */
    enum { BITS_WHOLE, BITS_MASKED, BITS_USED } bits; /* masked: a constant has set or cleared some */
};

static bool runs_with_load(const struct search *search, const struct ptx_instruction *instruction) {
    return instruction->block == search->load->block &&
           (!ptx_is_guarded(instruction) || ptx_is_same_value(&instruction->guard, &search->load->guard));
}

/* Whether it computes its result from what that register held before. */
static bool builds_on(const struct ptx_instruction *instruction, const struct ptx_register *reg, int *steps) {
    for (size_t i = 1; ptx_is(instruction, ARITHMETIC " mov selp") && i < instruction->operand_count; i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        if (ptx_plain(operand) == reg) return true;
        if (ptx_plain(operand) && operand->source && ++*steps < SELF_STEPS_MAX &&
            builds_on(operand->source, reg, steps))
            return true;
    }
    return false;
}

static bool add_escape(struct fate *fate, struct escape escape) {
    if (fate->escape_count == ESCAPES_MAX) return false;
    fate->kind = FATE_MAY_COUNT;
    fate->escapes[fate->escape_count++] = escape;
    return true;
}

/* A register with several definitions takes the value out of its block, until another of them replaces it. */
static bool carry_out(struct way *way) {
    const struct ptx_register *reg = way->reg;
    way->fate.accumulates |= builds_on(way->definition, reg, &(int){0});
    for (size_t i = 0; i < reg->definition_count; i++) {
        struct ptx_instruction *other = reg->definitions[i].instruction;
        bool comes_just_before = other->block == way->definition->block && other < way->definition;
        if (other == way->definition || comes_just_before || builds_on(other, reg, &(int){0})) continue;
        if (!add_escape(&way->fate, (struct escape){.instruction = other})) return false;
    }
    return true;
}

static int rank_of(const struct fate *fate) { return fate->kind ? 2 * (int)fate->kind + !fate->is_moved : 0; }

static bool is_surely_global(const struct search *search, const struct ptx_instruction *store) {
    enum ptx_space space = ptx_space_of(store, 0);
    if (space != SPACE_GENERIC) return space == SPACE_GLOBAL;
    const struct ptx_root *root = origins_get(search->question->origins, ptx_item(ptx_operand(store, 0), 0)).root;
    return root && (root->variable ? root->variable->space == SPACE_GLOBAL : search->question->is_kernel);
}

/* The compiler writes a bit-field by a load, masks and a store. Without optimization it computes the address again. */
static bool is_write_back(const struct search *search, const struct ptx_instruction *store) {
    const struct ptx_operand *to = ptx_item(ptx_operand(store, 0), 0);
    const struct ptx_operand *from = ptx_item(ptx_operand(search->load, 1), 0);
    return search->question->is_unoptimized || (ptx_is_same_value(to, from) && to->number == from->number);
}

/* No code can be added in the middle of a call. */
static void arrive(struct search *search, struct way way, const struct ptx_use *use) {
    struct ptx_instruction *user = use->instruction;
    bool is_stored = ptx_is(user, "st stmatrix") && use->holder == &user->operands[1];
    bool is_passed = ptx_is(user, "call") || ptx_space_of(user, 0) == SPACE_PARAM;
    if (is_stored && !is_passed && way.bits == BITS_MASKED && is_write_back(search, user)) return;
    way.fate.is_moved &= is_stored;
    way.fate.use = user;
    if (search->question->is_shared && way.fate.is_moved && !is_surely_global(search, user)) return;
    way.fate.is_guard = use->operand == &user->guard;
    bool is_sure = way.fate.is_guard ? user->block == search->load->block : runs_with_load(search, user);
    if (!is_sure) way.fate.kind = FATE_MAY_COUNT;
    if (is_passed && way.fate.kind == FATE_MAY_COUNT)
        way.fate.kind = search->question->is_shared ? FATE_DROPPED : FATE_COUNTS;
    if (rank_of(&way.fate) > rank_of(&search->best)) search->best = way.fate;
}

/* It then counts as soon as the thread has come that far. */
static void lose_sight(struct search *search, struct way way, struct ptx_instruction *last) {
    const struct fate_question *question = search->question;
    if (question->is_shared && (way.fate.is_moved || !question->is_unoptimized)) return;
    way.fate.use = last;
    if (!runs_with_load(search, last)) way.fate.kind = FATE_MAY_COUNT;

    if (rank_of(&way.fate) > rank_of(&search->lost)) search->lost = way.fate;
}

static void follow(struct search *search, struct way way);

static void pass_through(struct search *search, struct way way, struct ptx_instruction *user) {
    const struct ptx_operand *results = ptx_operand(user, 0);
    way.definition = user;
    way.depth++;
    for (size_t i = 0; i < ptx_item_count(results); i++) {
        way.reg = ptx_plain(ptx_item(results, i));
        bool is_defined_here =
            way.reg && (runs_with_load(search, user) || (way.reg->definition_count == 1 && !ptx_is_guarded(user)));
        if (is_defined_here) follow(search, way);
        if (way.reg && !is_defined_here) lose_sight(search, way, user);
    }
}

static void take_use(struct search *search, struct way way, const struct ptx_use *use) {
    struct ptx_instruction *user = use->instruction;
    size_t index = use->operand == &user->guard ? SIZE_MAX : (size_t)(use->holder - user->operands);
    bool combines = ptx_is(user, "and or") || (ptx_is(user, "setp") && ptx_has(user, "and or"));
    bool keeps_shape = ptx_is(user, "mov selp");
    if (index == SIZE_MAX || !user->has_results) return arrive(search, way, use);
    if (ptx_is(user, "selp") && index == 3) way.fate.is_moved = false;
    if (ptx_is(user, "selp") && index < 3) {
        if (!add_escape(&way.fate, (struct escape){user, ptx_operand(user, 3), index == 2})) return;
    } else if (combines && (ptx_has(user, "pred") || ptx_is(user, "setp"))) {
        const struct ptx_operand *other = ptx_operand(user, ptx_is(user, "setp") ? 3 : 3 - index);
        bool is_or = ptx_is(user, "or") || ptx_has(user, "or");
        if (other == use->operand || !add_escape(&way.fate, (struct escape){user, other, is_or})) return;
    } else if (ptx_is(user, "and or lop3 prmt bfi")) {
        bool keeps_some = ptx_is(user, "and or") && ptx_operand(user, 2)->kind == OPERAND_INTEGER;
        if (!keeps_some && search->question->is_shared) return;
        keeps_shape = ptx_is(user, "prmt bfi");
    } else if (!ptx_is(user, ARITHMETIC " " BIT_WORK " mov selp")) {
        return arrive(search, way, use);
    }
    bool masks =
        ptx_is(user, "bfi") ? index == 2 : ptx_is(user, "and or") && ptx_operand(user, 2)->kind == OPERAND_INTEGER;
    if (masks && way.bits == BITS_WHOLE) way.bits = BITS_MASKED;
    if (!masks && !ptx_is(user, way.bits == BITS_MASKED ? "mov cvt or" : "mov cvt")) way.bits = BITS_USED;
    way.fate.needs_each_bit |= way.fate.is_moved && ptx_is(user, ARITHMETIC) && !way.is_repacked;
    way.fate.is_moved &= keeps_shape;
    way.is_repacked |= ptx_is(user, "prmt bfi") || ptx_item_count(user->operands) > 1;
    pass_through(search, way, user);
}

static void follow(struct search *search, struct way way) {
    const struct ptx_users *users = &search->question->users[way.reg->index];
    for (size_t i = 0; i < users->count; i++) {
        const struct ptx_use *use = &users->uses[i];
        if (rank_of(&search->best) == 2 * FATE_COUNTS + 1) return;
        struct way next = way;
        bool is_near = use->instruction->block == way.definition->block && use->operand->source;
        if (is_near ? use->operand->source != way.definition
                    : blocks_last_definition(way.definition->block, way.reg) != way.definition)
            continue;
        bool is_followed = use->instruction > way.definition && ++search->steps < STEPS_MAX && way.depth < DEPTH_MAX &&
                           (is_near || way.reg->definition_count == 1 || carry_out(&next));
        if (is_followed) take_use(search, next, use);
        if (!is_followed) lose_sight(search, way, way.definition);
    }
}

/* Lanes that load past the last warp's sum drop that in a scan, but not in a reduction of all 32. */
static bool takes_all_lanes(const struct ptx_instruction *shuffle) {
    const struct ptx_operand *distance = ptx_operand(shuffle, 2);
    const struct ptx_instruction *only = distance->source ? distance->source : ptx_only_definition(ptx_plain(distance));
    if (only && ptx_is(only, "mov")) distance = ptx_operand(only, 1);
    return ptx_has(shuffle, "down bfly") && distance->kind == OPERAND_INTEGER && distance->number == HALF_WARP;
}

static bool goes_to_some_lanes(const struct ptx_users *all, const struct ptx_register *reg, int moves) {
    for (size_t i = 0; i < all[reg->index].count; i++) {
        const struct ptx_use *use = &all[reg->index].uses[i];
        const struct ptx_instruction *user = use->instruction;
        const struct ptx_register *copy = moves && ptx_is(user, "mov") ? ptx_plain(user->operands) : NULL;
        if (ptx_is(user, "shfl") && use->holder == &user->operands[1] && !takes_all_lanes(user)) return true;
        if (copy && goes_to_some_lanes(all, copy, moves - 1)) return true;
    }
    return false;
}

struct fate fate_of(const struct fate_question *question, struct ptx_instruction *load, struct ptx_register *result) {
    if (question->is_shared && goes_to_some_lanes(question->users, result, 1)) return (struct fate){0};
    struct search search = {question, .load = load};
    follow(&search, (struct way){{FATE_COUNTS, .is_moved = true}, load, .reg = result});
    return search.best.kind ? search.best : search.lost;
}
