/* Keeps the table of what kernels allocate on the device's heap. */
#include "checks/kernel/bounds.h"
#include "checks/kernel/yields.h"

static const char OUT_OF_SIGHT[] = "it calls malloc or free in a way that cudacheck cannot follow";

/* A copy of the call's first argument, which is made before the call begins. */
static const char *first_argument(struct pass *pass, struct ptx_instruction *call, struct arena_text **before) {
    struct ptx_instruction *store;
    const struct ptx_operand *passed = ptx_passed(call, 0, 0, &store);
    if (!passed || ptx_is_guarded(call)) arena_fail(pass->function->arena, OUT_OF_SIGHT);
    pass->out->uses_heap = pass->out->uses_table = true;
    *before = &store->before[VERSION_PLAIN];
    return COMPUTE(pass, *before, 64, "mov.b64", "%s", ptx_operand_text(pass->function, passed));
}

static void follow_malloc(struct pass *pass, struct ptx_instruction *call) {
    const char *size = first_argument(pass, call, &(struct arena_text *){NULL});
    struct ptx_instruction *load = call + 1;
    const struct ptx_register *result = ptx_plain(ptx_operand(load, 0));
    if (!ptx_is(load, "ld.param") || !result) arena_fail(pass->function->arena, OUT_OF_SIGHT);
    const char *table = pass_table(pass, &load->after);
    YIELDING_CALL(pass, &load->after, NULL, "cudacheck_note_malloc, (%s, %s, %s)", table, result->spelling, size);
}

static void follow_free(struct pass *pass, struct ptx_instruction *call) {
    struct arena_text *before;
    const char *pointer = first_argument(pass, call, &before);
    const char *table = pass_table(pass, before);
    YIELDING_CALL(pass, before, NULL, "cudacheck_note_free, (%s, %s)", table, pointer);
    bounds_end_with(pass, call, pointer);
}

void pass_heap(struct pass *pass) {
    FOR_EACH_INSTRUCTION(each, pass->function) {
        const struct ptx_symbol *callee = ptx_is(each, "call") ? ptx_callee(each)->function : NULL;
        if (!callee || callee->is_defined) continue;
        if (glob_matches("@(malloc|__nv_aligned_device_malloc)", callee->name)) follow_malloc(pass, each);
        if (strcmp(callee->name, "free") == 0) follow_free(pass, each);
    }
}
