/* The origins of pointers and the intervals of numbers, held to models on random functions. */
#include <inttypes.h>

#include "../property.h"
#include "ptx/intervals.h"
#include "ptx/origins.h"
#include "ptx/parse.h"
#include "ptx/steering.h"

enum { VALUES = 24, ROOTS = 4, LOADED = 1 << ROOTS, THREADS = 40 };

static struct ptx_module module;
static struct arena arena;

#define TEXT(...) arena_printf(&arena, __VA_ARGS__)

static struct ptx_function *parse(const char *const *lines, size_t count) {
    struct arena_text text = {0};
    arena_add(&arena, &text,
              ".version 8.0\n.target sm_90\n.global .b8 variable[64];\n"
              ".entry k(.param .u64 first, .param .align 8 .b8 second[24], .param .u32 n) {\n"
              ".reg .b64 p<99>, offset; .reg .b32 r<99>, i; .reg .pred c;\n");
    for (size_t i = 0; i < count; i++) arena_add(&arena, &text, "%s\n", lines[i]);
    arena_add(&arena, &text, "}\n");
    ptx_module_add(&module, (struct bytes){(const uint8_t *)text.chars, text.length}, (struct bytes){0});
    return ptx_parse(&arena, &module, ptx_module_kernel(&module, "k"));
}

static void for_each_seed(void (*property)(void *)) {
    FOR_EACH_SEED(2000) {
        module = (struct ptx_module){0};
        arena = (struct arena){0};
        const char *failure = ptx_module_try(&module, &arena, property, NULL);
        HOLDS(!failure, "%s", failure);
        arena_free(&arena);
        arena_free(&module.arena);
    }
}

static int number_of(const struct ptx_root *root) {
    return root->variable ? 3 : (int)(root->words->parameter + root->words->offset / 16);
}

/* The model follows each step from its sources, and keeps a set of roots for each register. */
static void origins_property(UNUSED void *data) {
    const char *lines[3 * VALUES] = {"ld.param.u64 p0, [first];",     "ld.param.u64 p1, [second];",
                                     "ld.param.u64 p2, [second+16];", "mov.u64 p3, variable;",
                                     "ld.param.u32 i, [n];",          "mul.wide.s32 offset, i, 4;"};
    size_t count = 6;
    unsigned roots[VALUES] = {1, 2, 4, 8};
    size_t steps[VALUES + 4][3] = {0};
    for (size_t at = ROOTS; at < COUNT_OF(steps); at++) {
        size_t to = at < VALUES ? at : ROOTS + pick(VALUES - ROOTS);
        size_t a = pick(min_u64(at, VALUES));
        size_t b = pick(min_u64(at, VALUES));
        const char *const forms[] = {
            TEXT("selp.b64 p%zu, p%zu, p%zu, c;", to, a, b), TEXT("ld.global.u64 p%zu, [p%zu+8];", to, a),
            TEXT("add.s64 p%zu, p%zu, offset;", to, a),      TEXT("add.s64 p%zu, offset, p%zu;", to, a),
            TEXT("sub.s64 p%zu, p%zu, offset;", to, a),      TEXT("add.s64 p%zu, p%zu, -16;", to, a),
            TEXT("mad.wide.u32 p%zu, i, 8, p%zu;", to, a),   TEXT("@c mov.b64 p%zu, p%zu;", to, a),
            TEXT("cvta.to.global.u64 p%zu, p%zu;", to, a),   TEXT("and.b64 p%zu, p%zu, -16;", to, a)};
        size_t form = pick(COUNT_OF(forms));
        lines[count++] = forms[form];
        if (form == 1) roots[to] |= LOADED;
        if (form != 1) memcpy(steps[at], (size_t[]){to, a, form == 0 ? b : a}, sizeof *steps);
    }
    for (size_t i = 0; i < VALUES * COUNT_OF(steps); i++) {
        const size_t *step = steps[i % COUNT_OF(steps)];
        roots[step[0]] |= roots[step[1]] | roots[step[2]];
    }
    for (size_t i = 0; i < VALUES; i++) lines[count++] = TEXT("st.u32 [p%zu], %zu;", i, i);
    for (size_t i = count; property_seed % 2 && i > 1; i--) {
        const char **other = &lines[pick(i)];
        const char *last = lines[i - 1];
        lines[i - 1] = *other;
        *other = last;
    }

    struct ptx_function *function = parse(lines, count);
    struct ptx_origins *origins = origins_of(function);
    size_t stores = 0;
    FOR_EACH_INSTRUCTION(each, function) {
        if (!ptx_is(each, "st")) continue;
        unsigned expected = roots[ptx_operand(each, 1)->number];
        struct ptx_origin origin = origins_get(origins, ptx_item(each->operands, 0));
        bool has_one_root = expected < LOADED && __builtin_popcount(expected) == 1;
        HOLDS(origin.varies == !has_one_root && !origin.is_guess, "p%" PRId64 " has %#x", ptx_operand(each, 1)->number,
              expected);
        HOLDS(has_one_root ? origin.root && 1U << number_of(origin.root) == expected : !origin.root, "%#x", expected);
        stores++;
    }
    HOLDS(stores == VALUES, "%zu", stores);
}

Test(origins, a_pointer_has_the_roots_that_reach_it_in_any_order_of_the_text) { for_each_seed(origins_property); }

static const char *const OPERATIONS[] = {"add.s32", "sub.s32", "mul.lo.s32", "and.b32", "or.b32", "xor.b32",
                                         "shl.b32", "shr.u32", "shr.s32",    "rem.u32", "rem.s32"};

static uint32_t compute(size_t operation, uint32_t a, uint32_t b) {
    const uint32_t results[] = {a + b,
                                a - b,
                                a * b,
                                a & b,
                                a | b,
                                a ^ b,
                                b < 32 ? a << b : 0,
                                b < 32 ? a >> b : 0,
                                (uint32_t)((int32_t)a >> min_u64(b, 31)),
                                b ? a % b : a,
                                b ? (uint32_t)((int64_t)(int32_t)a % (int32_t)b) : a};
    return results[operation];
}

static size_t intervals_known;

/* The model runs each thread, as far as a branch lets it. */
static void intervals_property(UNUSED void *data) {
    const char *lines[2 * VALUES + 2] = {"mov.u32 r0, %tid.x;", "ld.param.u32 r1, [n];"};
    uint32_t values[VALUES][THREADS];
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        values[0][thread] = thread;
        values[1][thread] = (uint32_t)pick(1 << 16) * 0x9e3779b1U >> pick(32);
    }
    size_t count = 2;
    for (size_t to = 2; to < VALUES; to++) {
        size_t operation = pick(COUNT_OF(OPERATIONS));
        size_t a = pick(to);
        size_t b = pick(2 * to);
        int constant = PICK(((const int[]){1, 3, 4, 7, 30, 255, -1, -8, 1 << 30}));
        lines[count++] =
            TEXT("%s r%zu, r%zu, %s;", OPERATIONS[operation], to, a, b < to ? TEXT("r%zu", b) : TEXT("%d", constant));
        for (size_t thread = 0; thread < THREADS; thread++)
            values[to][thread] = compute(operation, values[a][thread], b < to ? values[b][thread] : (uint32_t)constant);
    }
    size_t tested = pick(4);
    size_t comparison = pick(6);
    bool is_signed = pick(2);
    bool is_negated = pick(2);
    int64_t limit = (int64_t)pick(THREADS);
    lines[count++] = TEXT("setp.%.2s.%c32 c, r%zu, %" PRId64 "; @%sc ret;", &"ltlegtgeeqne"[2 * comparison],
                          "us"[is_signed], tested, limit, is_negated ? "!" : "");
    for (size_t i = 0; i < VALUES; i++) lines[count++] = TEXT("st.shared.u32 [r%zu], %zu;", i, i);

    const struct ptx_function *function = parse(lines, count);
    FOR_EACH_INSTRUCTION(each, function) {
        struct interval found = {0};
        if (ptx_is(each, "st")) found = intervals_of(each, ptx_item(each->operands, 0), (uint32_t[]){THREADS, 1, 1});
        for (size_t thread = 0; found.is_known && thread < THREADS; thread++) {
            int64_t left = is_signed ? (int32_t)values[tested][thread] : (int64_t)values[tested][thread];
            const bool holds[] = {left<limit, left <= limit, left> limit, left >= limit, left == limit, left != limit};
            int32_t value = (int32_t)values[ptx_operand(each, 1)->number][thread];
            HOLDS(holds[comparison] != is_negated || (found.low <= value && value <= found.high), "r%" PRId64 " is %d",
                  ptx_operand(each, 1)->number, value);
        }
        intervals_known += found.is_known;
    }
}

Test(intervals, hold_for_every_thread_that_gets_there) {
    for_each_seed(intervals_property);
    cr_assert_gt(intervals_known, 10000);
}

static void steering_examples(void *data) {
    const char *lines[] = {"ld.param.u64 p0, [first];", "again: mov.u32 r2, r1;", "ld.global.u32 r1, [p0];", data};
    bool is_steered = steering_follows_data(parse(lines, COUNT_OF(lines)));
    cr_expect_eq(is_steered, strstr(data, "// steered") != NULL, "%s", (char *)data);
}

Test(steering, a_loaded_value_steers_by_an_address_or_a_condition) {
    static char *const endings[] = {"st.global.u32 [p0+4], r1;",
                                    "setp.eq.u32 c, r1, 0; selp.u32 r3, 1, 2, c; st.global.u32 [p0], r3;",
                                    "ld.param.u32 i, [n]; setp.eq.u32 c, i, 0; @c bra again;",
                                    "st.shared.u32 [r1], 0;",
                                    "mad.wide.u32 p1, r2, 4, p0; st.global.u32 [p1], 0; bra again; // steered",
                                    "setp.eq.u32 c, r1, 0; @c st.global.u32 [p0], 0; // steered",
                                    "setp.eq.u32 c, r1, 0; @c add.u64 p0, p0, 4; st.global.u32 [p0], 0; // steered",
                                    "setp.eq.u32 c, r1, 0; @c ret; st.global.u32 [p0], 0; // steered"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        module = (struct ptx_module){0};
        arena = (struct arena){0};
        cr_assert_null(ptx_module_try(&module, &arena, steering_examples, endings[i]));
        arena_free(&arena);
        arena_free(&module.arena);
    }
}
