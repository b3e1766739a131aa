#include "checks/kernel/yields.h"

enum { SLEEP_PTX_VERSION = 603 };

void yield_before_call(struct pass *pass, struct arena_text *code) {
    const struct ptx_unit *unit = pass->function->symbol->unit;
    if (unit->is_unoptimized || !ptx_has_independent_lanes(unit)) return;
    pass->program->version = (unsigned)max_u64(pass->program->version, SLEEP_PTX_VERSION);
    const char *own_lane = COMPUTE(pass, code, 32, "mov.u32", "%%lanemask_eq");
    EMIT(pass, code, "@%s nanosleep.u32 0;", COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, 0", own_lane));
}

void yielding_call(struct pass *pass, struct arena_text *code, const char *predicate, const char *operands) {
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    if (predicate) EMIT(pass, code, "@!%s bra %s;", pass_both(pass, code, NULL, predicate), done);
    yield_before_call(pass, code);
    EMIT(pass, code, "call %s;", operands);
    if (predicate) EMIT(pass, code, "%s:", done);
}
