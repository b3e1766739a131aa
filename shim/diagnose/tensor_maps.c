/* A tiled tensor map that the hardware cannot describe. */
#include <inttypes.h>

#include "diagnose/explainers.h"

enum { RANK_MAX = 5, BOX_MAX = 256, STEP_MAX = 8, ALIGNMENT = 16, MAP_ALIGNMENT = 64, SWIZZLE_128 = 3 };

static bool explain_outside(const char *name, size_t index, uint64_t value, uint64_t most,
                            struct explanation *explanation) {
    if (value >= 1 && value <= most) return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "%s[%zu] is %" PRIu64 ", but must be 1 to %" PRIu64, name, index, value,
               most);
    return explain_hint(explanation, "it counts elements, and index 0 is the innermost dimension");
}

static bool explain_unaligned(const char *name, uint64_t value, unsigned unit, const char *fix,
                              struct explanation *explanation) {
    if (value % unit == 0) return false;
    explain_as(explanation, CAUSE_MISALIGNED, "%s is %" PRIu64 " bytes past a multiple of %u", name, value % unit,
               unit);
    return explain_hint(explanation, "%s", fix);
}

static bool explain_row(const struct failed_call *failed, uint32_t elements, struct explanation *explanation) {
    static const uint8_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4}; /* by CUtensorMapDataType */
    uint64_t type = failed_word(failed, "tensorDataType");
    uint64_t swizzle = failed_word(failed, "swizzle");
    if (type >= COUNT_OF(sizes) || failed_word(failed, "interleave")) return false;
    uint64_t row = (uint64_t)elements * sizes[type];
    if (explain_unaligned("a row of the box", row, ALIGNMENT, "make boxDim[0] times the element's size such a multiple",
                          explanation))
        return true;
    uint64_t span = ALIGNMENT << min_u64(swizzle, SWIZZLE_128);
    if (!swizzle || row <= span) return false;
    explain_as(explanation, CAUSE_BAD_VALUE,
               "a row of the box has %" PRIu64 " bytes, but this swizzle spans only %" PRIu64, row, span);
    return explain_hint(explanation, "lower boxDim[0] to %" PRIu64 ", and load the tile as several boxes",
                        span / sizes[type]);
}

bool explain_tensor_map(const struct failed_call *failed, struct explanation *explanation) {
    uint64_t rank = failed_word(failed, "tensorRank");
    uint64_t lengths[RANK_MAX];
    uint64_t strides[RANK_MAX];
    uint32_t box[RANK_MAX];
    uint32_t steps[RANK_MAX];
    if (rank < 1 || rank > RANK_MAX) {
        explain_as(explanation, CAUSE_BAD_VALUE, "tensorRank is %" PRIu64 ", but must be 1 to %d", rank, RANK_MAX);
        return explain_hint(explanation, "pass the number of dimensions, and merge those that are contiguous");
    }
    if (explain_unaligned("globalAddress", failed_word(failed, "globalAddress"), ALIGNMENT,
                          "start the tensor at such a multiple, and add the rest to the coordinates", explanation))
        return true;
    if (!failed_read(failed, "globalDim", lengths, rank * sizeof *lengths) ||
        !failed_read(failed, "boxDim", box, rank * sizeof *box) ||
        !failed_read(failed, "elementStrides", steps, rank * sizeof *steps) ||
        (rank > 1 && !failed_read(failed, "globalStrides", strides, (rank - 1) * sizeof *strides)))
        return false;
    for (size_t i = 0; i < rank; i++) {
        if (explain_outside("globalDim", i, lengths[i], UINT64_C(1) << 32, explanation) ||
            explain_outside("boxDim", i, box[i], BOX_MAX, explanation) ||
            explain_outside("elementStrides", i, steps[i], STEP_MAX, explanation) ||
            (i + 1 < rank &&
             explain_unaligned(phrase("globalStrides[%zu]", i).chars, strides[i], ALIGNMENT,
                               "pad the rows; strides are in bytes, and begin with the second dimension", explanation)))
            return true;
    }
    return explain_row(failed, box[0], explanation) ||
           explain_unaligned("tensorMap", failed_word(failed, "tensorMap"), MAP_ALIGNMENT,
                             "declare it as a CUtensorMap, or allocate it with that alignment", explanation);
}
