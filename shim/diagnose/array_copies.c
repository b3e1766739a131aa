#include "diagnose/array_copies.h"

#include <inttypes.h>

#include "diagnose/arrays.h"

static bool explain_choice(const struct failed_call *failed, const char *end, const struct side *side,
                           struct explanation *explanation) {
    if (side->flaw == FLAW_NO_TYPE) {
        explain_as(explanation, CAUSE_BAD_VALUE, "%sMemoryType is none of the CUmemorytype constants", end);
        return explain_hint(explanation, "set it to CU_MEMORYTYPE_HOST, DEVICE, ARRAY or UNIFIED");
    }
    if (side->flaw == FLAW_BOTH) {
        explain_as(explanation, CAUSE_BAD_VALUE, "both %sArray and %sPtr are set, but a side takes only one", end, end);
        return explain_hint(explanation, "zero the whole struct first, with = {0}, and then set one of the two");
    }
    return side->kind == SIDE_ARRAY && side->flaw != FLAW_UNREAD &&
           explain_unfit_handle(failed, phrase("%sArray", end).chars, HANDLE_ARRAY, side->array, explanation);
}

static bool explain_bounds(const struct transfer *transfer, const struct side *side, const struct known_array *array,
                           struct explanation *explanation) {
    uint64_t unit = transfer->counts_elements ? 1 : element_bytes(array->element);
    const char *const units[] = {transfer->counts_elements ? "elements of a row" : "bytes of a row", "rows", "layers"};
    const uint64_t lengths[] = {transfer->width, transfer->height, transfer->depth};
    const char *way = side == &transfer->dst ? "to" : "from";
    for (int axis = 0; axis < 3; axis++) {
        uint64_t has = max_u64(array->shape.extent[axis], 1) * (axis ? 1 : unit);
        if (side->origin[axis] <= has && lengths[axis] <= has - side->origin[axis]) continue;
        explain_as(explanation, CAUSE_OUT_OF_RANGE,
                   "it copies %" PRIu64 " %s, starting at %" PRIu64 ", %s %s, which has only %" PRIu64, lengths[axis],
                   units[axis], side->origin[axis], way, explain_handle(explanation, &array->record).chars, has);
        if (axis) return explain_hint(explanation, "lower the count or the offset; neither is in bytes");
        return explain_hint(explanation,
                            "this call counts the width and its offset in %s; an element has %" PRIu64 " bytes",
                            transfer->counts_elements ? "elements, not bytes" : "bytes", element_bytes(array->element));
    }
    return false;
}

static bool is_plain_array(const struct side *side, struct known_array *array) {
    return side->kind == SIDE_ARRAY && side->flaw != FLAW_UNREAD && array_look_up(side->array, array) &&
           array->element.bits;
}

bool explain_array_copy(const struct failed_call *failed, struct transfer *transfer, struct explanation *explanation) {
    if (explain_choice(failed, "dst", &transfer->dst, explanation) ||
        explain_choice(failed, "src", &transfer->src, explanation))
        return true;
    struct known_array dst;
    struct known_array src;
    bool has_dst = is_plain_array(&transfer->dst, &dst);
    bool has_src = is_plain_array(&transfer->src, &src);
    if (has_dst && has_src && transfer->counts_elements && element_bytes(dst.element) != element_bytes(src.element)) {
        struct phrase from = explain_handle(explanation, &src.record);
        explain_as(explanation, CAUSE_BAD_FORMAT, "%s has elements of %s, but %s has elements of %s", from.chars,
                   phrase_of_size(element_bytes(src.element)).chars, explain_handle(explanation, &dst.record).chars,
                   phrase_of_size(element_bytes(dst.element)).chars);
        return explain_hint(explanation, "give both arrays elements of one size, or copy through linear memory");
    }
    if ((has_dst && explain_bounds(transfer, &transfer->dst, &dst, explanation)) ||
        (has_src && explain_bounds(transfer, &transfer->src, &src, explanation)))
        return true;
    if (transfer->counts_elements && (has_dst || has_src))
        transfer->width *= element_bytes(has_dst ? dst.element : src.element);
    return false;
}
