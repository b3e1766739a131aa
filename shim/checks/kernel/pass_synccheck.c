/* Tests that the threads of a block wait at the same barrier, and that the lanes of a warp's operation agree on its
 * mask. Both tests come before the instruction, which may never end. */
#include "checks/kernel/passes.h"
#include "ptx/ordering.h"

/* One lane speaks for those that run with it, unless they can have come from different calls. */
static void add_meeting(struct pass *pass, struct arena_text *code, const struct ptx_instruction *barrier) {
    const char *place = pass_place(pass, barrier, NULL);
    const char *speakers = "0";
    if (!ptx_is_guarded(barrier) && place[0] != '%') {
        speakers = ptx_temporary(pass->function, TEMPORARY_32);
        EMIT(pass, code, "activemask.b32 %s;", speakers);
    }
    EMIT(pass, code, "%scall cudacheck_meet, (%s, %s, %s);", ptx_guard_text(pass->function, barrier), THREAD_STATE,
         place, speakers);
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
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct arena_text code = {0};
        const struct ptx_operand *mask = ordering_mask(each);
        if (mask && !ordering_is_whole_warp(mask)) test_mask(pass, &code, each, mask);
        if (pass->out->room.has_meetings && pass->is_ambiguous[each->position] && ordering_of(each).by == BY_BLOCK)
            add_meeting(pass, &code, each);
        pass_insert(pass, each, &code);
    }
}
