#include "checks/kernel/stored_arrays.h"

#include "ptx/intervals.h"

static void add(struct stored_arrays *arrays, const struct ptx_root *root) {
    for (size_t i = 0; i < arrays->count; i++) {
        if (arrays->roots[i] == root) return;
    }
    if (arrays->count < STORED_ARRAYS_MAX) arrays->roots[arrays->count++] = root;
}

/* Returns false if the value can be a pointer from one shared array that lies in another. */
static bool note_stored(struct pass *pass, struct ptx_instruction *store, const struct ptx_operand *value,
                        struct stored_arrays *arrays) {
    struct ptx_origin origin = origins_get(pass->origins, value);
    const struct ptx_variable *variable = origin.root ? origin.root->variable : NULL;
    if (!variable || variable->space != SPACE_SHARED) return !origin.varies;
    add(arrays, origin.root);
    struct interval place = intervals_of(store, value, LARGEST_BLOCK);
    return place.is_known && place.variable == variable && place.low >= 0 && place.high < (int64_t)variable->size;
}

struct stored_arrays stored_arrays_of(struct pass *pass) {
    struct stored_arrays arrays = {0};
    if (!pass->function->symbol->is_kernel) return arrays;
    bool all_stay_inside = pass->program->function_count == 1;
    FOR_EACH_INSTRUCTION(each, pass->function) {
        if (!ptx_is(each, "st atom") || !ptx_has(each, "b64 u64 s64")) continue;
        const struct ptx_operand *values = ptx_operand(each, ptx_is(each, "st") ? 1 : each->operand_count - 1);
        for (size_t i = 0; i < ptx_item_count(values); i++)
            all_stay_inside &= note_stored(pass, each, ptx_item(values, i), &arrays);
    }
    return all_stay_inside || pass->out->shared_array_count == 1 ? arrays : (struct stored_arrays){0};
}
