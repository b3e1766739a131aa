#include "checks/kernel/read_window.h"

#include <inttypes.h>

enum { REMEMBERED_RUNS_MAX = 3, REMEMBERED_READS_LEAST = 4 };

static int64_t offset_of(const struct read *read) { return read->access.address->number; }
static int64_t words_of(const struct read *read) { return offset_of(read) & -SHADOW_SCALE; }

void read_window_add(struct read_window *window, struct arena_text *code, const struct read *read) {
    struct pass *pass = window->views->pass;
    int64_t odd_bytes = offset_of(read) - words_of(read);
    struct read_run *run = window->runs;
    while (run < window->runs + window->run_count &&
           !(run->read->in_shared == read->in_shared && spots_have_same_base(&run->read->access, &read->access) &&
             offset_of(run->read) - words_of(run->read) == odd_bytes))
        run++;
    if (run == window->runs + window->run_count) {
        *run = (struct read_run){read, spot_of(pass, code, &read->access, read->in_shared), words_of(read),
                                 .last = words_of(read)};
        if (odd_bytes)
            EMIT(pass, code, "add.s%d %s, %s, %" PRId64 ";", read->in_shared ? 32 : 64, run->spot.base, run->spot.base,
                 odd_bytes);
        window->run_count++;
    }
    if (words_of(read) < run->first) run->first = words_of(read);
    if (words_of(read) > run->last) run->last = words_of(read);
    window->reads[window->count].read = read;
    window->reads[window->count++].run = (size_t)(run - window->runs);
}

const char *read_window_site(struct pass *pass, struct arena_text *code, const struct read *read) {
    const char *place = pass_place(pass, read->access.instruction, spot_variable(pass, &read->access));
    return pass_site(pass, code, read->in_shared ? VIOLATION_UNWRITTEN_SHARED : VIOLATION_UNWRITTEN, read->access.op,
                     place);
}

static const char *load_bits(struct pass *pass, struct arena_text *code, const struct read_run *run,
                             const char *address, uint32_t size, bool is_fresh) {
    const char *bits = COMPUTE(pass, code, 32, "mov.u32", "0");
    EMIT(pass, code, "@%s ld%s.%s.u%d %s, [%s];", run->place.has_shadow, is_fresh ? ".volatile" : "",
         run->read->in_shared ? "shared" : "global",
         size >= 16  ? 32
         : size >= 8 ? 16
                     : 8,
         bits, address);
    return bits;
}

static const char *bits_of(struct pass *pass, struct arena_text *code, const struct read_run *run,
                           const struct read *read, bool is_fresh) {
    const char *address = TEXT(pass, "%s+%" PRId64, run->place.shadow, words_of(read) / SHADOW_SCALE);
    return load_bits(pass, code, run, address, read->access.count ? 1 : read->access.size, is_fresh);
}

/* Another block can have written the bytes since their shadow came into this one's cache, so it is loaded again. */
static const char *fails(struct pass *pass, struct arena_text *code, const struct read_run *run,
                         const struct read *read, const struct read_test *test) {
    unsigned width = read->in_shared ? 32 : 64;
    if (test->rule == IF_ALL_AROUND) {
        const char *address = ptx_compute(pass->function, code, ptx_kind_for(width), TEXT(pass, "add.s%u", width),
                                          "%s, %" PRId64, run->place.shadow, words_of(read) / SHADOW_SCALE);
        EMIT(pass, code, "and.b%u %s, %s, -4;", width, address, address);
        return COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, %u", load_bits(pass, code, run, address, 16, true),
                       SHADOW_UNWRITTEN * 0x01010101U);
    }
    const char *bits = bits_of(pass, code, run, read, true);
    if (read->access.size < SHADOW_SCALE) {
        const char *low =
            read->in_shared ? run->place.offset : COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", run->place.offset);
        bits = COMPUTE(pass, code, 32, "shr.u32", "%s, %s", bits, COMPUTE(pass, code, 32, "and.b32", "%s, 3", low));
    }
    uint32_t mask = 0;
    for (uint32_t byte = test->first; byte < test->first + test->size; byte++)
        mask |= 1U << (8 * (byte / SHADOW_SCALE) + byte % SHADOW_SCALE);
    bits = COMPUTE(pass, code, 32, "and.b32", "%s, %u", bits, mask);
    return test->rule == IF_ANY_BYTE ? COMPUTE(pass, code, PREDICATE, "setp.ne.u32", "%s, 0", bits)
                                     : COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, %u", bits, mask);
}

/* It has its highest bit set, so that it is never 0. */
static const char *address_of(struct pass *pass, struct arena_text *code, const struct read_run *run, int64_t offset) {
    const char *base = run->spot.base;
    const struct ptx_variable *variable = run->read->in_shared ? spot_variable(pass, &run->read->access) : NULL;
    if (variable)
        base = COMPUTE(pass, code, 32, "sub.s32", "%s, %s", base,
                       COMPUTE(pass, code, 32, "mov.u32", "%s", variable->spelling));
    if (run->read->in_shared) base = COMPUTE(pass, code, 64, "cvt.s64.s32", "%s", base);
    return COMPUTE(pass, code, 64, "or.b64", "%s, 0x8000000000000000",
                   COMPUTE(pass, code, 64, "add.s64", "%s, %" PRId64, base, offset));
}

static bool is_same_site(const struct read *a, const struct read *b) {
    return a->access.instruction->location == b->access.instruction->location && a->access.size == b->access.size;
}

static void report(struct pass *pass, struct arena_text *code, const struct read *read, const char *address) {
    const char *site = read_window_site(pass, code, read);
    pass_report(pass, code, COMPUTE(pass, code, PREDICATE, "setp.ne.u64", "%s, 0", address), site, read->access.size,
                address);
}

static void judge_run(struct read_window *window, struct arena_text *code, size_t index) {
    struct pass *pass = window->views->pass;
    const struct read_run *run = &window->runs[index];
    const struct read *reporter = NULL;
    const char *found = "0";
    for (size_t i = window->count; i-- > 0;) {
        const struct read *read = window->reads[i].read;
        for (size_t k = read->test_count; window->reads[i].run == index && k-- > 0;) {
            const struct read_test *test = &read->tests[k];
            if (!test->pending && reporter && !is_same_site(reporter, read)) report(pass, code, reporter, found);
            if (!test->pending && !(reporter && is_same_site(reporter, read))) found = "0", reporter = read;
            const char *is_so = fails(pass, code, run, read, test);
            const char *address = address_of(pass, code, run, words_of(read) + test->first);
            address = COMPUTE(pass, code, 64, "selp.b64", "%s, %s, %s", address, test->pending ? "0" : found, is_so);
            if (!test->pending) found = address;
            if (test->pending)
                EMIT(pass, code, "%sst.local.u64 [" PENDING_SLOTS "+%zu], %s;",
                     ONLY_IF(pass, test->pending->fate.accumulates ? is_so : NULL), test->pending->offset, address);
        }
    }
    if (reporter) report(pass, code, reporter, found);
}

/* Most objects are known to be written in full, and have no shadow. */
static void skip_without_shadows(struct read_window *window, struct arena_text *code, const char *done) {
    struct pass *pass = window->views->pass;
    const char *any = NULL;
    for (size_t i = 0; i < window->run_count; i++) {
        if (window->runs[i].read->in_shared) return;
    }
    for (size_t i = 0; i < window->run_count; i++) {
        const char *its = views_any_shadow(window->views, code, &window->runs[i].read->access);
        any = any ? COMPUTE(pass, code, 64, "or.b64", "%s, %s", any, its) : its;
    }
    EMIT(pass, code, "@%s bra %s;", COMPUTE(pass, code, PREDICATE, "setp.eq.u64", "%s, 0", any), done);
}

/* What is written stays so, and a loop over a tile in shared memory reads the same bytes in each turn. */
static bool skip_if_repeated(struct read_window *window, struct arena_text *code, const char *done, const char **last) {
    struct pass *pass = window->views->pass;
    bool is_worth_it = window->run_count <= REMEMBERED_RUNS_MAX && window->count >= REMEMBERED_READS_LEAST &&
                       window->runs->read->access.instruction->block->may_repeat;
    for (size_t i = 0; i < window->run_count; i++)
        is_worth_it &= window->runs[i].read->in_shared && !window->runs[i].spot.is_active;
    const char *is_same = NULL;
    for (size_t i = 0; is_worth_it && i < window->run_count; i++) {
        last[i] = COMPUTE(pass, &pass->function->prologue, 32, "mov.u32", "0x80000000");
        is_same =
            pass_both(pass, code, is_same,
                      COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, %s", last[i], window->runs[i].spot.base));
        EMIT(pass, code, "mov.u32 %s, %s;", last[i], window->runs[i].spot.base);
    }
    if (is_same) EMIT(pass, code, "@%s bra %s;", is_same, done);
    return is_worth_it;
}

void read_window_close(struct read_window *window, struct arena_text *code) {
    struct pass *pass = window->views->pass;
    if (!window->count) return;
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    const char *last[REMEMBERED_RUNS_MAX];
    skip_without_shadows(window, code, done);
    bool remembers = skip_if_repeated(window, code, done, last);
    for (struct read_run *run = window->runs; run < window->runs + window->run_count; run++)
        run->place = views_place(window->views, code, &run->read->access, run->read->in_shared, run->spot, run->first,
                                 run->last);
    const char *any = "0";
    bool has_pending = false;
    for (size_t i = 0; i < window->count; i++) {
        const struct read *read = window->reads[i].read;
        any = COMPUTE(pass, code, 32, "or.b32", "%s, %s",
                      bits_of(pass, code, &window->runs[window->reads[i].run], read, false), any);
        for (size_t k = 0; k < read->test_count; k++) has_pending |= read->tests[k].pending != NULL;
    }
    const char *is_clean = COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, 0", any);
    const char *is_done =
        has_pending ? pass_both(pass, code, is_clean, TEXT(pass, "!%s", window->is_tainted)) : is_clean;
    EMIT(pass, code, "@%s bra %s;", is_done, done);
    if (remembers) EMIT(pass, code, "@!%s mov.u32 %s, 0x80000000;", is_clean, last[0]);
    if (has_pending) {
        const char *slots = COMPUTE(pass, code, 32, "mov.u32", PENDING_SLOTS);
        EMIT(pass, code, "@!%s call cudacheck_clear_pending, (%s, %zu);\nsetp.eq.u32 %s, 0, 0;", window->is_tainted,
             slots, window->all->pending_count * sizeof(uint64_t), window->is_tainted);
    }
    for (size_t i = 0; i < window->run_count; i++) judge_run(window, code, i);
    EMIT(pass, code, "%s:", done);
    window->count = window->run_count = 0;
}
