#include "checks/kernel/views.h"

#include <inttypes.h>

#include "checks/kernel/bounds.h"

/* Each holds six registers through the whole function. */
enum { LOOK_UPS_REMEMBERED_MAX = 4 };

struct view_text {
    const char *start, *size, *shadow;
};

const struct ptx_root *views_root(const struct pass *pass, const struct ptx_access *access) {
    struct ptx_origin origin = origins_get(pass->origins, access->address);
    return pass->function->symbol->is_kernel && !origin.varies ? origin.root : NULL;
}

struct views views_begin(struct pass *pass) {
    struct views views = {.pass = pass};
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct ptx_access accesses[ACCESSES_MAX];
        for (size_t i = 0, count = access_list(each, accesses); i < count; i++) {
            if (spot_may_be_global(pass, &accesses[i]) && views_root(pass, &accesses[i]))
                bounds_root(pass, views_root(pass, &accesses[i]));
        }
    }
    return views;
}

static const char *passed_field(struct pass *pass, struct arena_text *code, const struct ptx_root *root, size_t field) {
    size_t first = sizeof(struct launch_block) + pass->out->root_count * sizeof(struct bounds);
    return pass_launch_field(pass, code, first + bounds_root(pass, root) * sizeof(struct shadow_view) + field, 64);
}

const char *views_any_shadow(struct views *views, struct arena_text *code, const struct ptx_access *access) {
    const struct ptx_root *root = views_root(views->pass, access);
    return root ? passed_field(views->pass, code, root, offsetof(struct shadow_view, shadow))
                : pass_shadows(views->pass, code);
}

/* In a loop, most addresses lie where the last one did. */
static struct view_text look_up(struct views *views, struct arena_text *code, const char *address, bool may_repeat) {
    struct pass *pass = views->pass;
    bool remembers =
        may_repeat && !pass->function->symbol->unit->is_unoptimized && views->remembered++ < LOOK_UPS_REMEMBERED_MAX;
    struct arena_text *first = remembers ? &pass->function->prologue : code;
    struct view_text view = {COMPUTE(pass, first, 64, "mov.b64", "0"), COMPUTE(pass, first, 64, "mov.b64", "0"),
                             COMPUTE(pass, first, 64, "mov.b64", "0")};
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    const char *table = pass_shadows(pass, code);
    const char *offset = COMPUTE(pass, code, 64, "sub.s64", "%s, %s", address, view.start);
    const char *is_known = COMPUTE(pass, code, PREDICATE, "setp.lt.u64", "%s, %s", offset, view.size);
    EMIT(pass, code, "@%s bra %s;", COMPUTE(pass, code, PREDICATE, "setp.eq.or.u64", "%s, 0, %s", table, is_known),
         done);
    EMIT(pass, code,
         "{\n.param .align 16 .b8 cudacheck_view[32];\ncall (cudacheck_view), cudacheck_find_view, (%s, %s);\n"
         "ld.param.v2.b64 {%s, %s}, [cudacheck_view];\nld.param.b64 %s, [cudacheck_view+16];\n}\n%s:",
         table, address, view.start, view.size, view.shadow, done);
    pass->out->uses_shadow_table = true;
    return view;
}

static struct view_text view_of(struct views *views, struct arena_text *code, const struct ptx_access *access,
                                const char *base, int64_t first) {
    struct pass *pass = views->pass;
    const struct ptx_root *root = views_root(pass, access);
    if (!root)
        return look_up(views, code, COMPUTE(pass, code, 64, "add.s64", "%s, %" PRId64, base, first),
                       access->instruction->block->may_repeat);
    struct view_text view = {.start = passed_field(pass, code, root, offsetof(struct shadow_view, start))};
    view.size = passed_field(pass, code, root, offsetof(struct shadow_view, size));
    view.shadow = passed_field(pass, code, root, offsetof(struct shadow_view, shadow));
    return view;
}

struct shadow_place views_place(struct views *views, struct arena_text *code, const struct ptx_access *access,
                                bool in_shared, struct spot spot, int64_t first, int64_t last) {
    struct pass *pass = views->pass;
    unsigned bits = in_shared ? 32 : 64;
    enum temporary_kind kind = ptx_kind_for(bits);
    struct view_text view = in_shared ? (struct view_text){pass->room.origin, pass->room.marked, pass->room.marks}
                                      : view_of(views, code, access, spot.base, first);
    const char *add = TEXT(pass, "add.s%u", bits);
    struct shadow_place place = {.offset = ptx_compute(pass->function, code, kind, TEXT(pass, "sub.s%u", bits),
                                                       "%s, %s", spot.base, view.start)};
    for (size_t i = 0; i <= (first != last); i++) {
        const char *offset =
            ptx_compute(pass->function, code, kind, add, "%s, %" PRId64, place.offset, i ? last : first);
        place.is_inside =
            pass_both(pass, code, place.is_inside,
                      COMPUTE(pass, code, PREDICATE, TEXT(pass, "setp.lt.u%u", bits), "%s, %s", offset, view.size));
    }
    place.has_shadow = pass_both(pass, code, place.is_inside, spot.is_active);
    if (!in_shared)
        place.has_shadow =
            COMPUTE(pass, code, PREDICATE, "setp.ne.and.u64", "%s, 0, %s", view.shadow, place.has_shadow);
    if (!in_shared) place.offset = spot.base;
    const char *index = ptx_compute(pass->function, code, kind, TEXT(pass, "shr.s%u", bits), "%s, 2", place.offset);
    place.shadow = ptx_compute(pass->function, code, kind, add, "%s, %s", view.shadow, index);
    return place;
}
