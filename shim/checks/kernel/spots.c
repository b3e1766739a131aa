#include "checks/kernel/spots.h"

#include "checks/kernel/ranges.h"

static const struct ptx_root *root_of(const struct pass *pass, const struct ptx_access *access) {
    struct ptx_origin origin = origins_get(pass->origins, access->address);
    return origin.varies ? NULL : origin.root;
}

const struct ptx_variable *spot_variable(const struct pass *pass, const struct ptx_access *access) {
    const struct ptx_root *root = root_of(pass, access);
    return root ? root->variable : NULL;
}

bool spot_may_be_shared(const struct pass *pass, const struct ptx_access *access) {
    const struct ptx_root *root = root_of(pass, access);
    if (access->space != SPACE_GENERIC) return access->space == SPACE_SHARED;
    return !root || (root->variable ? root->variable->space == SPACE_SHARED : !pass->function->symbol->is_kernel);
}

bool spot_may_be_global(const struct pass *pass, const struct ptx_access *access) {
    return (access->space == SPACE_GENERIC || access->space == SPACE_GLOBAL) && !spot_variable(pass, access);
}

static const char *spell(void *function, const struct ptx_operand *operand) {
    return ptx_spelled(function, operand, NULL);
}

static void move_to_line(struct pass *pass, struct arena_text *code, const struct ptx_access *access, const char *base,
                         bool in_shared) {
    const struct matrix_lines *lines = &access->lines;
    const char *stride =
        lines->stride ? spell(pass->function, lines->stride) : TEXT(pass, "%u", lines->constant_stride);
    const char *lane =
        COMPUTE(pass, code, 32, "mul.lo.u32", "%s, %u", COMPUTE(pass, code, 32, "mov.u32", "%%laneid"), lines->element);
    EMIT(pass, code, "mad.%s.u32 %s, %s, %s, %s;", in_shared ? "lo" : "wide", base, lane, stride, base);
}

struct spot spot_of(struct pass *pass, struct arena_text *code, const struct ptx_access *access, bool in_shared) {
    struct range range = {*access, .base = access->address};
    struct range_values values =
        range_values(pass, code, &range, spell(pass->function, range.base), spell, pass->function);
    struct spot spot = {
        .is_active = values.is_active ? COMPUTE(pass, code, PREDICATE, "mov.pred", "%s", values.is_active) : NULL};
    if (access->space == SPACE_SHARED) {
        spot.base = COMPUTE(pass, code, 32, "mov.b32", "%s", values.base);
    } else if (in_shared) {
        const char *is_there = COMPUTE(pass, code, PREDICATE, "isspacep.shared", "%s", values.base);
        spot.is_active = pass_both(pass, code, spot.is_active, is_there);
        spot.base = COMPUTE(pass, code, 32, "cvt.u32.u64", "%s",
                            COMPUTE(pass, code, 64, "cvta.to.shared.u64", "%s", values.base));
    } else {
        spot.base = COMPUTE(pass, code, 64, "mov.b64", "%s", values.base);
    }
    if (access->lines.count) move_to_line(pass, code, access, spot.base, in_shared);
    return spot;
}

bool spots_have_same_base(const struct ptx_access *a, const struct ptx_access *b) {
    return ptx_is_same_value(a->address, b->address) &&
           ptx_is_same_value(&a->instruction->guard, &b->instruction->guard) && a->space == b->space;
}
