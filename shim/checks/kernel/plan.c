#include "checks/kernel/plan.h"

#include <stdlib.h>

#include "checks/kernel/race_inputs.h"
#include "checks/kernel/small_cells.h"
#include "checks/kernel/spots.h"
#include "ptx/fences.h"
#include "ptx/overlap.h"

enum { PAIRS_MAX = 1 << 22, WIDEST_CELL_SHIFT = 4 };

static const char POLLS[] = "it may poll shared memory, as for a lock or a flag";
static const char IN_CLUSTER[] = "it reaches the shared memory of other blocks";
static const char ASYNCHRONOUS[] = "its tensor cores work asynchronously";
static const char UNSEEN_WRITES[] = "it writes there by a tensor map, or in another way that has no size";
static const char FREE_BARRIERS[] = "it has a barrier.sync, at which threads may meet from different places";
static const char OLD_TARGET[] = "its PTX is for a GPU before sm_70";

struct survey {
    struct pass *kernel;
    bool has_shared, reads_shared, writes_shared, has_mbarrier, reaches_others, has_callee_work;
    bool has_free_barrier;
    struct shared_access {
        struct ptx_access access;
        const struct ptx_variable *variable; /* null if it is not known */
        struct spread spread;
    } * *accesses;               /* of the kernel, by position */
    struct shared_access **list; /* room for all */
    size_t pairs;
    uint8_t *sides;    /* of enum fence_side, by position */
    bool needs_fences; /* they can order two accesses that conflict */
};

static bool conflicts(const struct survey *survey, const struct shared_access *a, const struct shared_access *b) {
    if (a->access.op == b->access.op && a->access.op != ACCESS_WRITE) return false;
    bool are_apart =
        a->variable && b->variable && a->variable != b->variable && !(a->variable->is_extern && b->variable->is_extern);
    return !are_apart && overlap_is_possible(&a->spread, &b->spread, survey->kernel->request->block);
}

static const struct pass *callee_of(const struct pass *pass, const struct ptx_instruction *instruction) {
    size_t index = ptx_is(instruction, "call") ? ptx_program_callee(pass->program, instruction) : SIZE_MAX;
    return index < pass->program->function_count ? &pass->all[index] : NULL;
}

/* The list has the phase's accesses. */
static void weigh_fences(struct survey *survey, const struct phase *phase, size_t count) {
    fences_find_sides(survey->kernel->function, phase, survey->sides);
    for (size_t i = 0; i < count; i++) {
        if (!(survey->sides[survey->list[i]->access.instruction->position] & BEFORE_RELEASE)) continue;
        for (size_t k = 0; k < count && !survey->needs_fences; k++) {
            if (survey->sides[survey->list[k]->access.instruction->position] & AFTER_ACQUIRE)
                survey->needs_fences =
                    ++survey->pairs > PAIRS_MAX || conflicts(survey, survey->list[i], survey->list[k]);
        }
    }
}

static void find_contested(struct survey *survey, const struct phase *phase) {
    struct pass *kernel = survey->kernel;
    size_t count = 0;
    bool is_open = false;
    for (size_t i = 0; i < phase->count; i++) {
        const struct pass *callee = callee_of(kernel, phase->instructions[i]);
        is_open |= callee && callee->touches_shared;
        if (survey->accesses[phase->instructions[i]->position])
            survey->list[count++] = survey->accesses[phase->instructions[i]->position];
    }
    for (size_t i = 0; i < count; i++) {
        const struct shared_access *one = survey->list[i];
        bool *is_contested = &kernel->is_contested[one->access.instruction->position];
        *is_contested |= is_open || survey->pairs > PAIRS_MAX;
        for (size_t k = 0; !*is_contested && k < count; k++, survey->pairs++)
            *is_contested = conflicts(survey, one, survey->list[k]);
    }
    if (kernel->out->room.has_fences && !survey->needs_fences) weigh_fences(survey, phase, count);
}

static void find_ambiguous(struct pass *kernel, const struct phase *phase) {
    size_t ends = 0;
    for (size_t i = 0; i < phase->count; i++) {
        const struct pass *callee = callee_of(kernel, phase->instructions[i]);
        ends += ordering_of(phase->instructions[i]).by == BY_BLOCK || (callee && callee->has_barrier);
    }
    for (size_t i = 0; ends > 1 && i < phase->count; i++) kernel->is_ambiguous[phase->instructions[i]->position] = true;
}

static void visit(const struct phase *phase, void *data) {
    struct survey *survey = data;
    if (survey->kernel->out->checks & REWRITE_RACES) find_contested(survey, phase);
    find_ambiguous(survey->kernel, phase);
}

/* Without optimization an atomic is a function, and the loop that polls with it is its caller's. */
static void survey_polling(struct pass *pass, struct ptx_instruction *instruction) {
    struct ptx_access accesses[ACCESSES_MAX];
    const struct pass *callee = callee_of(pass, instruction);
    bool is_flag = ordering_reads_flag(instruction) && access_list(instruction, accesses);
    bool is_far = is_flag && accesses->space == SPACE_GENERIC && ptx_has(instruction, "gpu sys");
    bool in_shared = callee ? callee->may_poll_shared : is_flag && spot_may_be_shared(pass, accesses) && !is_far;
    bool in_global = callee ? callee->may_poll_global : is_flag && accesses->space != SPACE_SHARED;
    pass->may_poll_shared |= in_shared;
    pass->may_poll_global |= in_global;
    if (!(in_shared || in_global) || !ordering_steers_loop(pass->function, pass->users, instruction + !!callee)) return;
    if (in_shared) pass->out->omissions[OMITS_RACES] = POLLS;
    pass->out->room.may_wait |= in_global;
}

/* That of cooperative groups is meant as __syncthreads is. */
static bool is_free_barrier(const struct ptx_instruction *barrier, const struct ptx_operand *number) {
    if (!ptx_is(barrier, "barrier") || ptx_has(barrier, "aligned")) return false;
    bool is_users = barrier->location && pass_users_line(barrier->location) == barrier->location;
    return is_users || number->kind != OPERAND_INTEGER || number->number;
}

static void survey_ordering(struct survey *survey, struct pass *pass, const struct ptx_instruction *instruction) {
    struct rewritten *out = pass->out;
    struct ordering ordering = ordering_of(instruction);
    const struct pass *callee = callee_of(pass, instruction);
    pass->has_barrier |= ordering.by == BY_BLOCK || (callee && callee->has_barrier);
    pass->touches_shared |= callee && callee->touches_shared;
    out->room.has_clocks |= ordering.by >= BY_NAMED_BARRIER && ordering.by != BY_FENCE;
    out->room.may_wait |= ordering.by == BY_FENCE;
    out->room.has_part_warps |= ordering.by == BY_WARP && !ordering_is_whole_warp(ordering.object);
    out->room.has_epochs |= ordering.by == BY_WARP || ordering.by == BY_MATRIX;
    out->room.has_fences |= ordering.by == BY_FENCE;
    survey->has_callee_work |= pass != survey->kernel && (ordering.by || pass->touches_shared);
    survey->has_mbarrier |= ordering.by == BY_MBARRIER;
    survey->reaches_others |= ptx_is(instruction, "mapa st.async red.async") ||
                              ptx_has(instruction, "multicast::cluster") ||
                              (ptx_has(instruction, "shared::cluster") && !ptx_is(instruction, "cp"));
    survey->has_free_barrier |= ordering.by == BY_BLOCK && is_free_barrier(instruction, ordering.object);
    const struct ptx_operand *mask = ordering_mask(instruction);
    if (mask && mask->kind != OPERAND_INTEGER && !ordering_is_whole_warp(mask) &&
        !ptx_has_independent_lanes(pass->function->symbol->unit))
        out->omissions[OMITS_MASKS] = OLD_TARGET;
    if (ptx_is(instruction, "wgmma tcgen05")) out->omissions[OMITS_NANS] = ASYNCHRONOUS;
    if (ptx_is(instruction, "tcgen05")) out->omissions[OMITS_RACES] = ASYNCHRONOUS;
}

static void survey_accesses(struct survey *survey, struct pass *pass, struct ptx_instruction *instruction) {
    struct rewritten *out = pass->out;
    struct ptx_access accesses[ACCESSES_MAX];
    size_t count = access_list(instruction, accesses);
    bool fills_shared = (ptx_is(instruction, "cp.async.bulk.tensor") && ptx_space_of(instruction, 0) == SPACE_SHARED) ||
                        ptx_is(instruction, "st.bulk clusterlaunchcontrol tcgen05 tensormap") ||
                        (ptx_is(instruction, "stmatrix wmma.store") && !count);
    for (const struct ptx_access *access = accesses; access < accesses + count; access++) {
        if (!spot_may_be_shared(pass, access)) continue;

        survey->reads_shared |= access->op != ACCESS_WRITE;
        if (ptx_is(instruction, "cp.async.bulk cp.reduce")) continue;
        pass->touches_shared = true;
        survey->writes_shared |= access->op != ACCESS_READ;
        out->room.has_copies |= ptx_is(instruction, "cp");
        if (pass == survey->kernel)
            survey->accesses[instruction->position] =
                ARENA_COPY(pass->function->arena, struct shared_access, access_by_lanes(*access),
                           spot_variable(pass, access), overlap_spread(access, pass->request->block));
        pass->is_contested[instruction->position] = pass != survey->kernel;
    }
    if (fills_shared) out->omissions[OMITS_UNWRITTEN_SHARED] = UNSEEN_WRITES;
}

static void note_variable(struct survey *survey, const struct ptx_operand *operand) {
    if (operand->bracket == '[') operand = ptx_item(operand, 0);
    if (operand->kind != OPERAND_VARIABLE || operand->variable->space != SPACE_SHARED) return;
    survey->has_shared = true;
    survey->kernel->out->is_tritons |= strcmp(operand->variable->name, TRITONS_SHARED) == 0;
}

static void survey_function(struct survey *survey, struct pass *pass) {
    struct ptx_function *function = pass->function;
    pass->is_contested = arena_alloc(function->arena, function->instruction_count, sizeof(bool));
    pass->is_ambiguous = arena_alloc(function->arena, function->instruction_count, sizeof(bool));
    memset(pass->is_ambiguous, pass != survey->kernel, function->instruction_count);
    FOR_EACH_INSTRUCTION(each, function) {
        for (size_t i = 0; i < each->operand_count; i++) note_variable(survey, &each->operands[i]);
        survey_accesses(survey, pass, each);
        survey_ordering(survey, pass, each);
        survey_polling(pass, each);
    }
}

/* A copy can be under way in any later phase. After a free barrier, threads can be in different ones. */
static void plan_phases(struct survey *survey) {
    struct pass *kernel = survey->kernel;
    bool is_complete = !survey->has_free_barrier && phases_visit(kernel->function, visit, survey);
    if (!is_complete) memset(kernel->is_ambiguous, true, kernel->function->instruction_count);
    for (size_t i = 0; i < kernel->function->instruction_count; i++)
        kernel->is_contested[i] |= survey->accesses[i] && (!is_complete || kernel->out->room.has_copies);
    struct room_needs *wants = &kernel->out->room;
    wants->has_fences &= survey->needs_fences || survey->has_callee_work || wants->has_copies || !is_complete;
    wants->has_clocks |= wants->has_fences;
}

static void add_needs(const struct pass *pass, struct room_needs *wants) {
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct ptx_access accesses[ACCESSES_MAX];
        size_t count = pass->is_contested[each->position] ? access_list(each, accesses) : 0;
        wants->has_cells |= count;
        wants->has_atomics |=
            count && (accesses[count - 1].op == ACCESS_ATOMIC || ptx_has(each, "relaxed acquire release"));
        wants->has_meetings |= pass->is_ambiguous[each->position] && ordering_of(each).by == BY_BLOCK;
        if (count && accesses[count - 1].op != ACCESS_READ && accesses[count - 1].size)
            wants->cell_shift =
                (unsigned)min_u64(wants->cell_shift, __builtin_ctz(access_by_lanes(accesses[count - 1]).size));
    }
}

static void drop_needless_omissions(const struct survey *survey) {
    struct rewritten *out = survey->kernel->out;
    bool has_shared_work = survey->has_shared && survey->writes_shared;
    if (!(out->checks & REWRITE_RACES && has_shared_work)) out->omissions[OMITS_RACES] = NULL;
    if (!(out->checks & REWRITE_UNWRITTEN && survey->has_shared && survey->reads_shared) || out->is_tritons)
        out->omissions[OMITS_UNWRITTEN_SHARED] = NULL;
    if (!(out->checks & REWRITE_BARRIERS)) out->omissions[OMITS_BARRIERS] = out->omissions[OMITS_MASKS] = NULL;
    if (!(out->checks & REWRITE_NANS)) out->omissions[OMITS_NANS] = NULL;
    unsigned omitted =
        (out->omissions[OMITS_RACES] ? REWRITE_RACES : 0) | (out->omissions[OMITS_NANS] ? REWRITE_NANS : 0);
    if (omitted == out->checks)
        arena_fail(survey->kernel->function->arena, out->omissions[omitted & REWRITE_RACES ? OMITS_RACES : OMITS_NANS]);
}

/* It gives their accesses the first places. */
static bool suits_small_cells(const struct survey *survey) {
    struct pass *kernel = survey->kernel;
    const struct room_needs *wants = &kernel->out->room;
    if (wants->has_clocks || wants->has_part_warps || wants->has_atomics || wants->has_copies ||
        survey->has_callee_work || 2U + (SMALL_CELL_BYTES >> wants->cell_shift) > kernel->request->shared_times)
        return false;
    size_t cells = 0;
    FOR_EACH_INSTRUCTION(each, kernel->function) {
        if (!kernel->is_contested[each->position]) continue;
        pass_place(kernel, each, survey->accesses[each->position]->variable);
        cells += max_u64(survey->accesses[each->position]->access.size >> wants->cell_shift, 1);
    }
    return kernel->out->place_count <= SMALL_PLACES_MAX && cells <= SMALL_ACCESSES_MAX;
}

/* Triton reads only what it has put into shared memory itself. */
void plan_checks(struct pass *kernel) {
    struct rewritten *out = kernel->out;
    struct room_needs *wants = &out->room;
    struct arena *arena = kernel->function->arena;
    if (!(out->checks & ~(REWRITE_BOUNDS | REWRITE_FOOTPRINT))) return;
    struct survey survey = {kernel, .accesses = arena_alloc(arena, kernel->function->instruction_count, sizeof(void *)),
                            .list = arena_alloc(arena, kernel->function->instruction_count, sizeof(void *)),
                            .sides = arena_alloc(arena, kernel->function->instruction_count, 1)};
    for (struct pass *pass = kernel->all; pass <= kernel; pass++) survey_function(&survey, pass);
    if (survey.has_free_barrier) out->omissions[OMITS_BARRIERS] = FREE_BARRIERS;
    if (survey.reaches_others) out->omissions[OMITS_UNWRITTEN_SHARED] = IN_CLUSTER;
    if (survey.reaches_others && survey.has_mbarrier) out->omissions[OMITS_RACES] = IN_CLUSTER;
    for (enum omission omission = 0; kernel->request->has_no_room && omission <= OMITS_BARRIERS; omission++)
        out->omissions[omission] = NO_SHARED_LEFT;
    drop_needless_omissions(&survey);
    plan_phases(&survey);
    wants->cell_shift = WIDEST_CELL_SHIFT;
    for (const struct pass *pass = kernel->all; pass <= kernel; pass++) add_needs(pass, wants);
    bool checks_races =
        out->checks & REWRITE_RACES && survey.has_shared && survey.writes_shared && !out->omissions[OMITS_RACES];
    if (checks_races) memcpy(out->block, kernel->request->block, sizeof out->block);
    wants->has_cells &= checks_races;
    wants->has_small_cells = wants->has_cells && suits_small_cells(&survey);
    if (wants->has_cells && !wants->has_clocks && !survey.has_callee_work && !kernel->request->is_for_graph)
        race_inputs_find(kernel);
    wants->has_meetings &= out->checks & REWRITE_BARRIERS && !out->omissions[OMITS_BARRIERS];
    wants->has_marks = out->checks & REWRITE_UNWRITTEN && survey.has_shared && survey.reads_shared &&
                       !out->is_tritons && !out->omissions[OMITS_UNWRITTEN_SHARED];
}
