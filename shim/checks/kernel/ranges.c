#include "checks/kernel/ranges.h"

#include <inttypes.h>

#include "checks/kernel/device_abi.h"
#include "checks/kernel/yields.h"

enum { OFFSET_MAX = 1 << 28 };

static bool is_small(int64_t offset) { return offset > -OFFSET_MAX && offset < OFFSET_MAX; }

static unsigned bits_of(const struct range *range) { return ptx_is_on_chip(range->access.space) ? 32 : 64; }

struct range range_of(struct pass *pass, const struct ptx_access *access, struct bounds_source source, size_t start) {
    struct range range = {*access, access->address, source, .first = (int32_t)access->address->number};
    for (const struct ptx_instruction *sum;
         (sum = range.base->source) && sum->position >= start && hoist_is_pure(sum);) {
        bool adds =
            ptx_is(sum, "add") && ptx_operand(sum, 2)->kind == OPERAND_INTEGER && is_small(ptx_operand(sum, 2)->number);
        const struct ptx_operand *next = ptx_operand(sum, 1);
        if (!(adds || ptx_is(sum, "mov")) || !ptx_plain(next) || next->number || !is_small(range.first)) break;
        range.first += adds ? ptx_operand(sum, 2)->number : 0;
        range.base = next;
    }
    range.end = range.first + access->size;

    struct ptx_origin origin = origins_get(pass->origins, access->address);
    const struct ptx_variable *variable = source.root ? source.root->variable : NULL;
    struct access_site site = {access->instruction->location,
                               .variable = variable && variable->space != SPACE_LOCAL ? variable->name : NULL,
                               .space = variable ? variable->space : access->space,
                               .op = access->op,
                               .size = access->count ? 0 : access->size,
                               .is_guess = origin.is_guess,
                               .is_aligned_down = origin.is_aligned_down};
    *ARENA_PUSH(pass->function->arena, range.parts, range.part_count) =
        (struct range_part){site, range.first, range.end};
    return range;
}

static bool is_plain(const struct ptx_access *access) { return !access->count && !access->is_waived && !access->lanes; }

static bool can_merge(const struct range *a, const struct range *b) {
    return ptx_is_same_value(a->base, b->base) &&
           ptx_is_same_value(&a->access.instruction->guard, &b->access.instruction->guard) &&
           a->access.space == b->access.space && is_plain(&a->access) && is_plain(&b->access) &&
           a->source.root == b->source.root && a->source.reg == b->source.reg && is_small(a->first - b->first);
}

/* The assembler joins neighbouring accesses, and then a cubin has the line of only one. */
static bool is_same_site(const struct access_site *a, const struct access_site *b) {
    return (a->location == b->location || !a->location || !b->location) && a->op == b->op && a->size == b->size &&
           a->is_guess == b->is_guess && a->is_aligned_down == b->is_aligned_down;
}

static void widen(int64_t *first, int64_t *end, const struct range *by) {
    if (by->first < *first) *first = by->first;
    if (by->end > *end) *end = by->end;
}

bool ranges_merge(struct pass *pass, struct ranges *ranges, const struct range *range) {
    for (size_t i = 0; i < ranges->count; i++) {
        struct range *into = &ranges->items[i];
        if (!can_merge(into, range)) continue;
        widen(&into->first, &into->end, range);
        size_t at = 0;
        while (at < into->part_count && !is_same_site(&into->parts[at].site, &range->parts->site)) at++;
        if (at == into->part_count) *ARENA_PUSH(pass->function->arena, into->parts, into->part_count) = *range->parts;
        widen(&into->parts[at].first, &into->parts[at].end, range);
        if (!into->parts[at].site.location) into->parts[at].site.location = range->parts->site.location;
        return true;
    }
    return false;
}

void ranges_add(struct pass *pass, struct ranges *ranges, const struct range *range) {
    if (!ranges_merge(pass, ranges, range)) *ARENA_PUSH(pass->function->arena, ranges->items, ranges->count) = *range;
}

struct range_values range_values(struct pass *pass, struct arena_text *code, const struct range *range,
                                 const char *base, operand_speller *text_of, void *data) {
    const struct ptx_access *access = &range->access;
    unsigned bits = bits_of(range);
    if (range->base->kind == OPERAND_VARIABLE) {
        base = ptx_compute(pass->function, code, ptx_kind_for(bits), TEXT(pass, "mov.u%u", bits), "%s", base);
        enum ptx_space space = range->base->variable->space;
        if (access->space == SPACE_GENERIC && ptx_is_on_chip(space))
            base = COMPUTE(pass, code, 64, TEXT(pass, "cvta.%s.u64", ptx_space_name(space)), "%s", base);
    } else if (range->base->reg->bits != bits) {
        base = ptx_compute(pass->function, code, ptx_kind_for(bits), bits == 32 ? "cvt.u32.u64" : "cvt.u64.u32", "%s",
                           base);
    }
    struct range_values values = {base, .bounds = bounds_emit(pass, code, range->source, access->space)};
    if (values.bounds.zero) values.base = COMPUTE(pass, code, 32, "sub.s32", "%s, %s", base, values.bounds.zero);
    const char *active = values.bounds.is_known;
    if (ptx_is_guarded(access->instruction))
        active = pass_both(pass, code, active, text_of(data, &access->instruction->guard));
    if (access->is_waived) {
        const char *is_waived = pass_both(pass, code, NULL, text_of(data, access->is_waived));
        active = pass_both(pass, code, active, TEXT(pass, "!%s", is_waived));
    }
    if (access->lanes) {
        const char *lane = COMPUTE(pass, code, 32, "mov.u32", "%%laneid");
        active =
            pass_both(pass, code, active, COMPUTE(pass, code, PREDICATE, "setp.lt.u32", "%s, %u", lane, access->lanes));
    }
    if (access->count)
        values.extra = COMPUTE(pass, code, 32, "mul.lo.u32", "%s, %u", text_of(data, access->count), access->unit);
    if (!access->size)
        active = pass_both(pass, code, active, COMPUTE(pass, code, PREDICATE, "setp.ne.u32", "%s, 0", values.extra));
    values.is_active = active;
    return values;
}

static const char *less(struct pass *pass, struct arena_text *code, unsigned bits, const char *value, int64_t amount) {
    if (!amount) return value;
    return ptx_compute(pass->function, code, ptx_kind_for(bits), TEXT(pass, "sub.s%u", bits), "%s, %" PRId64, value,
                       amount);
}

static const char *either(struct pass *pass, struct arena_text *code, const char *comparison, const char *type,
                          const char *a, const char *b, const char *earlier) {
    return COMPUTE(pass, code, PREDICATE, TEXT(pass, "setp.%s%s.%s", comparison, earlier ? ".or" : "", type),
                   "%s, %s%s%s", a, b, earlier ? ", " : "", earlier ? earlier : "");
}

/* The offsets go to the bounds' side, which is mostly the same for all threads and turns. Where the size is a constant,
 * one comparison without a sign covers both ends. */
static const char *compare(struct pass *pass, struct arena_text *code, const struct range *range,
                           const struct range_values *values, const char *earlier) {
    unsigned bits = bits_of(range);
    int64_t room = (int64_t)values->bounds.size - (range->end - range->first);
    if (values->bounds.zero && room >= 0 && !values->extra)
        return either(pass, code, "gt", "u32", less(pass, code, bits, values->base, -range->first),
                      TEXT(pass, "%" PRId64, room), earlier);
    const char *type = bits == 32 ? "s32" : "s64";
    const char *lowest = less(pass, code, bits, values->bounds.low, range->first);
    const char *highest = less(pass, code, bits, values->bounds.high, range->end);
    if (values->extra) {
        const char *extra = bits == 32 ? values->extra : COMPUTE(pass, code, 64, "cvt.u64.u32", "%s", values->extra);
        highest =
            ptx_compute(pass->function, code, ptx_kind_for(bits), TEXT(pass, "sub.%s", type), "%s, %s", highest, extra);
    }
    return either(pass, code, "gt", type, values->base, highest,
                  either(pass, code, "lt", type, values->base, lowest, earlier));
}

const char *range_test(struct pass *pass, struct arena_text *code, const struct range *range,
                       const struct range_values *values, const char *earlier) {
    const char *is_outside = compare(pass, code, range, values, values->is_active ? NULL : earlier);
    if (!values->is_active) return is_outside;
    is_outside = pass_both(pass, code, values->is_active, is_outside);
    return earlier ? COMPUTE(pass, code, PREDICATE, "or.pred", "%s, %s", earlier, is_outside) : is_outside;
}

static void draft(struct pass *pass, struct arena_text *code, size_t offset, unsigned bits, const char *value) {
    EMIT(pass, code, "st.local.b%u [cudacheck_draft+%zu], %s;", bits, offset, value);
}

static void draft_address(struct pass *pass, struct arena_text *code, const struct range *range, size_t offset,
                          const char *value) {
    draft(pass, code, offset, 64, bits_of(range) == 64 ? value : COMPUTE(pass, code, 64, "cvt.s64.s32", "%s", value));
}

#define AT(field) offsetof(struct violation, field)

void range_report(struct pass *pass, struct arena_text *code, const struct range *range,
                  const struct range_values *values) {
    if (!pass->has_draft)
        EMIT(pass, &pass->function->declarations, ".local .align 8 .b8 cudacheck_draft[%zu];",
             sizeof(struct violation));
    pass->has_draft = true;
    draft(pass, code, AT(launch), 32, pass_launch(pass, code));
    draft(pass, code, AT(caller), 32, pass_caller(pass));
    draft_address(pass, code, range, AT(bounds.low), values->bounds.low);
    draft_address(pass, code, range, AT(bounds.high), values->bounds.high);
    for (const struct range_part *part = range->parts; part < range->parts + range->part_count; part++) {
        const char *span = TEXT(pass, "%" PRId64, part->end - part->first);
        draft(pass, code, AT(span), 32,
              values->extra ? COMPUTE(pass, code, 32, "add.u32", "%s, %s", values->extra, span) : span);
        draft(pass, code, AT(site), 32, TEXT(pass, "%zu", pass_add_site(pass, part->site)));
        draft_address(pass, code, range, AT(first), less(pass, code, bits_of(range), values->base, -part->first));
        const char *place = COMPUTE(pass, code, 32, "mov.u32", "cudacheck_draft");
        YIELDING_CALL(pass, code, values->is_active, "cudacheck_check, (%s)", place);
    }
}
