/* Tests that the threads of a block wait at the same barrier, and that the lanes of a warp's operation agree on its
 * mask. Both tests come before the instruction, which may never end. */
#include "checks/kernel/passes.h"
#include "checks/kernel/yields.h"
#include "ptx/ordering.h"

/* The word that a thread leaves has how many barriers it has met, its number, and the place. */
enum { AT_NUMBER = PLACE_BITS, AT_COUNT = 22, PLACE_MASK = (1 << PLACE_BITS) - 1 };

static void count_meeting(struct pass *pass, struct arena_text *code, const char *count) {
    size_t field = offsetof(struct thread_state, meetings);
    bool is_in_state = pass->program->function_count > 1;
    if (is_in_state) EMIT(pass, code, "ld.local.u32 %s, [%s+%zu];", count, THREAD_STATE, field);
    EMIT(pass, code, "add.u32 %s, %s, %u;", count, count, 1U << AT_COUNT);
    if (is_in_state) EMIT(pass, code, "st.local.u32 [%s+%zu], %s;", THREAD_STATE, field, count);
}

/* No thread can come to the next barrier before all have come to this one, so one word is enough. One lane speaks for
 * those that run with it, unless they can have come from different calls. */
static void add_meeting(struct pass *pass, struct arena_text *code, const struct ptx_instruction *barrier,
                        const char *count) {
    const char *place = pass_place(pass, barrier, NULL);
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    const char *is_active = pass_and_guard(pass, code, NULL, barrier);
    if (is_active) EMIT(pass, code, "@!%s bra %s;", is_active, done);
    count_meeting(pass, code, count);
    const char *speaks = NULL;
    if (place[0] != '%') {
        const char *lanes = ptx_temporary(pass->function, TEMPORARY_32);
        EMIT(pass, code, "activemask.b32 %s;", lanes);
        lanes =
            COMPUTE(pass, code, 32, "and.b32", "%s, %s", lanes, COMPUTE(pass, code, 32, "mov.u32", "%%lanemask_lt"));
        speaks = COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, 0", lanes);
    }
    const char *mine = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %u, %s", pass->room.number, 1U << AT_NUMBER, count);
    mine = COMPUTE(pass, code, 32, "or.b32", "%s, %s", mine,
                   COMPUTE(pass, code, 32, "min.u32", "%s, %d", place, PLACE_MASK));
    const char *other = COMPUTE(pass, code, 32, "mov.u32", "%s", mine);
    EMIT(pass, code, "%satom.shared.exch.b32 %s, [%s+%zu], %s;", ONLY_IF(pass, speaks), other, pass->room.control,
         offsetof(struct control, meeting), mine);
    const char *difference =
        COMPUTE(pass, code, 32, "and.b32", "%s, %u", COMPUTE(pass, code, 32, "xor.b32", "%s, %s", other, mine),
                -(1U << AT_COUNT) | PLACE_MASK);
    EMIT(pass, code, "@%s bra %s;",
         COMPUTE(pass, code, PREDICATE, "setp.ge.u32", "%s, %d",
                 COMPUTE(pass, code, 32, "sub.u32", "%s, 1", difference), PLACE_MASK),
         done);
    const char *launch = pass_launch(pass, code);
    const char *site = pass_site(pass, code, VIOLATION_BARRIERS, ACCESS_READ, place);
    const char *its_place = COMPUTE(pass, code, 32, "and.b32", "%s, %d", other, PLACE_MASK);
    const char *its_number = COMPUTE(pass, code, 32, "bfe.u32", "%s, %d, %d", other, AT_NUMBER, AT_COUNT - AT_NUMBER);
    YIELDING_CALL(pass, code, NULL, "cudacheck_report, (%s, %s, %s, 0, %s)", launch, site, its_place,
                  COMPUTE(pass, code, 64, "cvt.u64.u32", "%s", its_number));
    EMIT(pass, code, "%s:", done);
}

static void test_mask(struct pass *pass, struct arena_text *code, const struct ptx_instruction *operation,
                      const struct ptx_operand *given) {
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    const char *is_active = pass_and_guard(pass, code, NULL, operation);
    if (is_active) EMIT(pass, code, "@!%s bra %s;", is_active, done);
    const char *mask = COMPUTE(pass, code, 32, "mov.b32", "%s", ptx_operand_text(pass->function, given));
    const char *others = "0";
    if (given->kind != OPERAND_INTEGER && !pass->out->omissions[OMITS_MASKS]) {
        const char *present = ptx_temporary(pass->function, TEMPORARY_32);
        EMIT(pass, code, "activemask.b32 %s;", present);
        others = COMPUTE(pass, code, 32, "match.any.sync.b32", "%s, %s", mask, present);
        others = COMPUTE(pass, code, 32, "xor.b32", "%s, %s", others, present);
    }
    others = COMPUTE(pass, code, 32, "and.b32", "%s, %s", mask, others);
    const char *own =
        COMPUTE(pass, code, 32, "and.b32", "%s, %s", mask, COMPUTE(pass, code, 32, "mov.u32", "%%lanemask_eq"));
    const char *is_left_out = COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, 0", own);
    EMIT(pass, code, "@!%s bra %s;", COMPUTE(pass, code, PREDICATE, "setp.ne.or.u32", "%s, 0, %s", others, is_left_out),
         done);
    const char *place = pass_place(pass, operation, NULL);
    const char *left_out = pass_site(pass, code, VIOLATION_NOT_IN_MASK, ACCESS_READ, place);
    const char *differ = pass_site(pass, code, VIOLATION_MASKS_DIFFER, ACCESS_READ, place);
    const char *site = COMPUTE(pass, code, 32, "selp.b32", "%s, %s, %s", left_out, differ, is_left_out);
    pass_report(pass, code, NULL, site, 0, COMPUTE(pass, code, 64, "mov.b64", "{%s, %s}", mask, others));
    EMIT(pass, code, "%s:", done);
}

void pass_synccheck(struct pass *pass) {
    const char *count = COMPUTE(pass, &pass->function->prologue, 32, "mov.u32", "0");
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct arena_text code = {0};
        const struct ptx_operand *mask = ordering_mask(each);
        if (mask && !ordering_is_whole_warp(mask)) test_mask(pass, &code, each, mask);
        if (pass->out->room.has_meetings && pass->is_ambiguous[each->position] && ordering_of(each).by == BY_BLOCK)
            add_meeting(pass, &code, each, count);
        pass_insert(pass, each, &code);
    }
}
